# Tests that need a browser or a JSON Schema validator run under Node.js.
# A Node.js that is not Debian's own does not look for Debian's modules by itself.
set(modules NODE_PATH=/usr/share/nodejs)
file(GLOB scripts CONFIGURE_DEPENDS *_test.js)
foreach(script ${scripts})
  cmake_path(GET script STEM name)
  string(REPLACE "_test" "" name ${name})
  set(needs "Node.js 18, ajv and js-yaml")
  set(check "require('node:test'), require('ajv'), require('js-yaml')")
  if(NOT name STREQUAL schema)
    set(needs "Node.js 18 and Chromium")
    set(check "require('node:test'), child_process.execFileSync('chromium', ['--version'])")
  endif()
  fabricsim_script_test(
    ${name}
    NEEDS ${needs}
    CHECK node -e ${check}
    COMMAND node ${script} $<TARGET_FILE:fabricsim>
    ENVIRONMENT ${modules})
endforeach()

include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)

file(GLOB page_files CONFIGURE_DEPENDS page/web/*.html page/web/*.css page/web/*.js)
fabricsim_embed(page_files FILES ${page_files})

# The distribution's Chart.js goes into every page, with its licence.
find_file(
  CHART_JS
  NAMES chart.min.js chart.umd.js
  PATH_SUFFIXES share/javascript/chart.js REQUIRED
  DOC "Chart.js 3, as one script")
file(READ ${CHART_JS} banner LIMIT 100)
if(banner MATCHES "Chart.js v[12]")
  message(FATAL_ERROR "${CHART_JS} is too old; name Chart.js 3's chart.min.js with -DCHART_JS=FILE")
endif()
find_file(
  CHART_JS_LICENCE copyright
  PATH_SUFFIXES share/doc/libjs-chart.js
  DOC "The licence of Chart.js; without it, pages keep the notice that heads the script")
set(plot_library ${CHART_JS})
if(CHART_JS_LICENCE)
  list(APPEND plot_library ${CHART_JS_LICENCE})
endif()
fabricsim_embed(plot_library FILES ${plot_library})

fabricsim_library(report PUBLIC fabricsim_study PRIVATE fabricsim_page_files fabricsim_plot_library)

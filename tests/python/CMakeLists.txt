# The distribution's modules are for the distribution's Python.
find_program(FABRICSIM_TEST_PYTHON python3 HINTS /usr/bin DOC "The Python that runs the tests")
fabricsim_script_test(
  python
  NEEDS "pytest, pandas, nbclient and ipykernel"
  CHECK ${FABRICSIM_TEST_PYTHON} -c "import pytest, pandas, nbclient, ipykernel"
  COMMAND ${FABRICSIM_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}
  ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/python PYTHONDONTWRITEBYTECODE=1
              FABRICSIM_PROGRAM=$<TARGET_FILE:fabricsim>)

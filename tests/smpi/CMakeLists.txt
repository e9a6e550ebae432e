fabricsim_script_test(
  smpi
  NEEDS "Python, and SimGrid's smpicxx and smpirun"
  CHECK sh -c "command -v python3 && command -v smpicxx && command -v smpirun"
  COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/ring_test.py
  ENVIRONMENT FABRICSIM_PROGRAM=$<TARGET_FILE:fabricsim>)

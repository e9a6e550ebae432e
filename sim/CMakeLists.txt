pkg_check_modules(simgrid REQUIRED IMPORTED_TARGET simgrid>=3.30)
fabricsim_library(sim PUBLIC fabricsim_fabrics fabricsim_collectives PRIVATE Boost::headers
                  PkgConfig::simgrid)

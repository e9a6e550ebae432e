#pragma once

#include <string_view>

#include "validate/readers/log.hpp"

namespace fabricsim {

// A reader for each row of the table of formats in validate/measurement.cpp.
void read_probe_log(Log& log);
void read_nccl_tests(Log& log);  ///< rccl-tests prints the same
void read_nccl_tests_json(Log& log);
void read_rccl_tests_json(Log& log);
void read_osu(Log& log);
void read_perftest(Log& log);
void read_perftest_json(Log& log);
void read_fabtests(Log& log);
void read_transferbench(Log& log);
void read_rocm_matrix(Log& log);
void read_rocm_sweep(Log& log);
void read_nvbandwidth(Log& log);
void read_nvbandwidth_json(Log& log);
void read_cuda_p2p_test(Log& log);

// The tests of a file's content that need more than a list of texts, or that a reader also uses.
bool is_probe_result(std::string_view text);
bool is_nccl_tests(std::string_view text);
bool is_nvbandwidth_json(std::string_view text);

}  // namespace fabricsim

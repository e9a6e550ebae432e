// fabricsim-probe: the commands of `fabricsim probe`, for a node that lacks the simulator.

#include "cli/commands.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): run_command_line() reports what commands throw
int main(int argc, char** argv) {
  using namespace fabricsim;
  return run_command_line("fabricsim-probe", "Measure a GPU node for fabricsim", argc, argv,
                          [](Command& program) {
                            add_probe_topology_command(program);
                            add_probe_peer_command(program);
                            add_probe_net_command(program);
                          });
}

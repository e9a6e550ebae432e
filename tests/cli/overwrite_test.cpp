#include <string>
#include <vector>

#include "core/files.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace fabricsim {

TEST_CASE("no command writes over a file that it was given to read") {
  const Scratch scratch;
  const std::string text = "fabric: {type: fat-tree, gpus: 2}\n";
  const std::string input = scratch.write("input.yaml", text);
  const std::string same = scratch.path("./input.yaml");
  const std::string other = scratch.write("other.yaml", text);
  const std::vector<std::vector<std::string>> commands = {
      {"inspect", input, "--dot", same},
      {"inspect", input, "--graphml", same},
      {"validate", input, other, "--report", same},
      {"validate", other, input, "--report", same},
      {"calibrate", other, input, "--out", same},
      {"report", input, "--out", same},
      {"probe", "topology", "--from", input, "--out", same},
      {"probe", "peer", "--plan", input, "--out", same}};
  for (const std::vector<std::string>& command : commands) {
    CAPTURE(command);
    const Finished finished = run_fabricsim(command);
    CHECK(finished.status == 2);
    CHECK_THAT(finished.err, mentions("is one of the inputs"));
    CHECK(read_file(input, 1_MiB) == text);
  }
}

TEST_CASE("inspect does not write over the file that its fabric comes from") {
  const Scratch scratch;
  const std::string text = "SwitchName=leaf Nodes=a,b\n";
  const std::string dump = scratch.write("topology.conf", text);
  const std::string scenario = scratch.write(
      "s.yaml", "fabric: {type: graph, from: topology.conf, link: {bandwidth: 400Gbps}}\n");
  CHECK_THAT(run_fabricsim({"inspect", scenario, "--simgrid", dump}).err,
             mentions("is one of the inputs"));
  CHECK(read_file(dump, 1_MiB) == text);
}

}  // namespace fabricsim

#include <string>

#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace fabricsim {
namespace {

Finished check_include(const std::string& file, const std::string& header) {
  const Scratch scratch;
  scratch.write(file, "// A file\n#include " + header + "\n");
  return run_program({"env", "-C", scratch.path(), source_path("tools/check-includes"), file});
}

}  // namespace

TEST_CASE("an include against the table of folders is named with its line") {
  const auto [file, header] = GENERATE(table<std::string, std::string>({
      {"core/a.cpp", "\"fabrics/spec.hpp\""},
      {"fabrics/a.hpp", "\"collectives/schedule.hpp\""},
      {"sim/a.cpp", "<study/study.hpp>"},
      {"sim/steps/a.cpp", "\"../../study/study.hpp\""},
      {"sim/a.cpp", "<simgrid/s4u.hpp>"},
      {"study/a.cpp", "<xbt/log.h>"},
      {"study/a.cpp", "<yaml-cpp/yaml.h>"},
      {"workloads/ops/a.cpp", "\"input/section.hpp\""},
      {"validate/a.cpp", "\"hwprobe/topology/readers.hpp\""},
      {"validate/a.cpp", "\"report/figures.hpp\""},
      {"report/page/a.cpp", "\"fabrics/build.hpp\""},
      {"report/page/a.cpp", "\"fabrics/routing/path_choice.hpp\""},
      {"hwprobe/a.cpp", "\"sim/simulate.hpp\""},
      {"cli/a.cpp", "\"tests/support/catch.hpp\""},
  }));
  CAPTURE(file, header);
  const Finished check = check_include(file, header);
  CHECK(check.status == 1);
  CHECK_THAT(check.err, mentions(file + ":2: ") && mentions(header.substr(1, header.size() - 2)));
}

TEST_CASE("a folder may include what the folders that it uses may") {
  const auto [file, header] = GENERATE(table<std::string, std::string>({
      {"report/a.cpp", "\"core/units.hpp\""},
      {"report/a.cpp", "\"fabrics/spec.hpp\""},
      {"validate/a.cpp", "\"hwprobe/results.hpp\""},
      {"cli/a.cpp", "\"fabrics/build.hpp\""},
      {"sim/engines/a.cpp", "<simgrid/s4u.hpp>"},
      {"input/a.cpp", "<yaml-cpp/yaml.h>"},
      {"core/a.cpp", "<sys/wait.h>"},
  }));
  CAPTURE(file, header);
  CHECK(check_include(file, header).status == 0);
}

TEST_CASE("a new folder needs a row") {
  CHECK_THAT(check_include("misc/a.cpp", "<vector>").err, mentions("has no row"));
}

}  // namespace fabricsim

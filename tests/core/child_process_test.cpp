#include "core/child_process.hpp"

#include <csignal>
#include <new>
#include <string>
#include <vector>

#include <unistd.h>

#include "core/errors.hpp"
#include "tests/support/catch.hpp"

namespace fabricsim {

TEST_CASE("a child answers with values of any length") {
  ChildProcess child("the child", [](const ChildChannel& parent) {
    ChildMessage request = parent.receive().value();
    const auto word = request.take<std::string>();
    parent.send(ChildMessage::of(std::vector(request.take<std::size_t>(), word), 2.5));
  });
  child.send(ChildMessage::of(std::string("ring"), std::size_t{100'000}));
  ChildMessage answer = child.receive();
  CHECK((answer.take<std::vector<std::string>>() == std::vector<std::string>(100'000, "ring")));
  CHECK(answer.take<double>() == 2.5);
  CHECK(child.wait() == 0);
}

TEST_CASE("a child's error arrives whole, as the class that it was thrown as") {
  const auto rethrow = [](auto error) {
    ChildProcess child("the child", [&](const ChildChannel&) { throw decltype(error)(error); });
    static_cast<void>(child.receive());
  };
  CHECK_THROWS_AS(rethrow(Refusal("too large")), Refusal);
  CHECK_THROWS_AS(rethrow(Unreachable("cut off")), Unreachable);
  CHECK_THROWS_AS(rethrow(MissingHardware("no GPU")), MissingHardware);
  CHECK_THROWS_AS(rethrow(std::bad_alloc()), std::bad_alloc);
  CHECK_THROWS_AS(rethrow(KeyError("radix", "odd")), KeyError);
  CHECK_THROWS_WITH(rethrow(KeyError("radix", "odd", "use 64")), "radix: odd; use 64");
}

TEST_CASE("a child that dies is named with the cause") {
  ChildProcess killed("the child", [](const ChildChannel&) { std::raise(SIGTERM); });
  CHECK_THROWS_WITH(killed.receive(), mentions("the child ended on signal 15"));
  ChildProcess left("the child", [](const ChildChannel&) { _exit(7); });
  CHECK_THROWS_WITH(left.receive(), "the child exited with status 7");
}

TEST_CASE("a child ends with its object, even one that ignores SIGTERM") {
  pid_t pid = 0;
  {
    ChildProcess child("the child", [](const ChildChannel& parent) {
      std::signal(SIGTERM, SIG_IGN);
      parent.send(ChildMessage::of(getpid()));
      pause();
    });
    pid = child.receive().take<pid_t>();
  }
  CHECK(kill(pid, 0) == -1);
}

TEST_CASE("a program's words reach it as they are, and its output and status come back") {
  const ToolEnd echo = run_tool({"echo", "$HOME; a"}, 60_s);
  CHECK(echo.status == 0);
  CHECK(echo.output == "$HOME; a\n");
  CHECK(run_tool({"/no/such/program"}, 60_s).status == 127);
  CHECK(run_tool({"sleep", "600"}, 1_s).status == -SIGALRM);
}

}  // namespace fabricsim

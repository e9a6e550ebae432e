#include "core/child_process.hpp"

#include <array>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <new>
#include <string_view>
#include <system_error>
#include <utility>

#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/errors.hpp"
#include "core/memory.hpp"

namespace fabricsim {
namespace {

struct FrameHeader {
  std::uint64_t is_error = 0;
  std::uint64_t size = 0;
};

bool receive_all(int socket, char* data, std::size_t size) {
  while (size > 0) {
    const ssize_t count = recv(socket, data, size, 0);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    data += count;
    size -= static_cast<std::size_t>(count);
  }
  return true;
}

std::system_error start_failure(const std::string& name, int cause) {
  return {cause, std::generic_category(), "cannot start " + name};
}

sigset_t set_of_signal(int signal) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, signal);
  return signals;
}

/// Like fork. SIGTERM is held back until the child has dropped its parent's handler.
pid_t fork_tied_child() {
  const pid_t parent = getpid();
  const sigset_t terminate = set_of_signal(SIGTERM);
  sigset_t mask;
  sigprocmask(SIG_BLOCK, &terminate, &mask);
  std::fflush(nullptr);  // Or the child could write what is buffered a second time
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGTERM, SIG_DFL);
    if (prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 || getppid() != parent) _exit(1);
    mask = set_of_signal(SIGINT);
  }
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  return child;
}

[[noreturn]] void become_program(std::vector<std::string> command, int input, int output,
                                 Duration deadline) {
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  alarm(static_cast<unsigned>(std::ceil(deadline.seconds())));
  dup2(input, STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  execvp(argv[0], argv.data());
  _exit(127);  // As a shell does for a program that it cannot find
}

}  // namespace

void ChildChannel::send(const ChildMessage& message) const { send_frame(false, message); }

void ChildChannel::send_frame(bool is_error, const ChildMessage& message) const {
  const std::string frame =
      ChildMessage::of(FrameHeader{is_error, message.bytes_.size()}).bytes_ + message.bytes_;
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t count = ::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    if (count > 0) rest.remove_prefix(static_cast<std::size_t>(count));
  }
}

std::optional<ChildMessage> ChildChannel::receive() const {
  FrameHeader header;
  if (!receive_all(socket_, reinterpret_cast<char*>(&header), sizeof header)) return std::nullopt;
  ChildMessage message;
  message.bytes_.resize(header.size);
  if (!receive_all(socket_, message.bytes_.data(), header.size)) return std::nullopt;
  if (header.is_error == 0) return message;
  // Braces evaluate in order.
  Error{message.take<ErrorCode>(), message.take<std::string>(), message.take<std::string>(),
        message.take<std::string>()}
      .raise();
}

int ChildChannel::serve(const std::function<void(const ChildChannel&)>& body) const {
  try {
    body(*this);
    return 0;
  } catch (const std::exception&) {
    const Error error = current_error();
    send_frame(true, ChildMessage::of(error.code(), error.problem(), error.hint(), error.field()));
    return static_cast<int>(exit_status_of(error.code()));
  }
}

ChildProcess::ChildProcess(std::string name, const std::function<void(const ChildChannel&)>& body)
    : name_(std::move(name)), earlier_memory_kills_(memory_kills()) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw start_failure(name_, errno);
  }
  pid_ = fork_tied_child();
  const int cause = errno;
  if (pid_ == 0) {
    close(ends[0]);
    // Neither an exception nor exit() may run the parent's clean-up in the child.
    [&]() noexcept { _exit(ChildChannel(ends[1]).serve(body)); }();
  }
  close(ends[1]);
  if (pid_ < 0) {
    close(ends[0]);
    throw start_failure(name_, cause);
  }
  channel_ = ChildChannel(ends[0]);
}

ChildProcess::~ChildProcess() {
  if (!status_) {
    // SIGTERM first, on which libfabric removes its files of shared memory.
    constexpr int grace_ms = 1000;
    kill(pid_, SIGTERM);
    pollfd hang_up{socket(), 0, 0};
    poll(&hang_up, 1, grace_ms);
    kill(pid_, SIGKILL);
    wait();
  }
  close(socket());
}

ChildMessage ChildProcess::receive() {
  if (std::optional<ChildMessage> message = channel_.receive()) return *std::move(message);
  const int status = wait();
  if (status >= 0) throw Unfinished(fmt::format("{} exited with status {}", name_, status));
  // The kernel's signal alone looks like a user's kill.
  if (status == -SIGKILL && memory_kills() > earlier_memory_kills_) throw std::bad_alloc();
  throw Unfinished(fmt::format("{} ended on signal {} ({})", name_, -status, strsignal(-status)));
}

int ChildProcess::wait() {
  if (status_) return *status_;
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  return status_.emplace(WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status));
}

ToolEnd run_tool(const std::vector<std::string>& command, Duration deadline) {
  const int output = memfd_create("output", MFD_CLOEXEC);  // Unlike a pipe, it never fills up
  ChildProcess child(std::filesystem::path(command.at(0)).filename(),
                     [&](const ChildChannel& parent) {
                       become_program(command, parent.socket(), output, deadline);
                     });
  ToolEnd end{child.wait()};
  std::array<char, 4096> block{};
  for (;;) {
    const ssize_t count = pread(output, block.data(), block.size(), std::ssize(end.output));
    if (count <= 0) break;
    end.output.append(block.data(), static_cast<std::size_t>(count));
  }
  close(output);
  return end;
}

}  // namespace fabricsim

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/child_message.hpp"
#include "core/units.hpp"

namespace fabricsim {

/// One end of the socket between a process and its child.
class ChildChannel {
 public:
  explicit ChildChannel(int socket) : socket_(socket) {}

  [[nodiscard]] int socket() const { return socket_; }

  /// Does nothing if the other end has gone; receive() then says so.
  void send(const ChildMessage& message) const;
  /// Nothing once the other end has gone. Raises an error that the other end's serve() caught.
  [[nodiscard]] std::optional<ChildMessage> receive() const;
  /// Runs `body`, and sends the error if it throws one. Returns the status to exit with.
  [[nodiscard]] int serve(const std::function<void(const ChildChannel&)>& body) const;

 private:
  void send_frame(bool is_error, const ChildMessage& message) const;

  int socket_;
};

/// A forked process with a channel to its parent. It ends with this object, or with the parent
/// however that ends. It never sees Ctrl-C: the parent alone acts on that.
class ChildProcess {
 public:
  /// `name` is what errors call it.
  ChildProcess(std::string name, const std::function<void(const ChildChannel&)>& body);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  [[nodiscard]] int socket() const { return channel_.socket(); }
  void send(const ChildMessage& message) const { channel_.send(message); }

  /// The next message. Raises what the body threw. If the process has ended, throws
  /// std::bad_alloc where the kernel killed it for memory, and otherwise Unfinished.
  [[nodiscard]] ChildMessage receive();

  /// Waits for the process to end. Returns its exit status, or minus the signal that ended it.
  int wait();

 private:
  std::string name_;
  std::uint64_t earlier_memory_kills_;
  int pid_ = 0;
  ChildChannel channel_{-1};
  std::optional<int> status_;
};

struct ToolEnd {
  int status = 0;      ///< As from wait(); 127, as in a shell, if the program cannot start
  std::string output;  ///< Its standard output and standard error
};

/// Runs another program, with no shell. SIGALRM ends it at the deadline.
[[nodiscard]] ToolEnd run_tool(const std::vector<std::string>& command, Duration deadline);

}  // namespace fabricsim

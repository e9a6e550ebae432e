#pragma once

// The TCP connection over which the two ends agree on what to measure. A message is the eight
// bytes "FSIMNET\n", a big-endian 32-bit length, and that much JSON.

#include <memory>
#include <string>
#include <string_view>

#include "core/units.hpp"

namespace fabricsim::netprobe {

inline constexpr int default_control_port = 47610;
inline constexpr std::size_t longest_control_message = 256 * std::size_t{1024};

/// Every wait has a deadline. Failures throw Unfinished.
class ControlSocket {
 public:
  struct State;
  explicit ControlSocket(std::unique_ptr<State> state);
  ControlSocket(ControlSocket&& other) noexcept;
  ~ControlSocket();

  /// `address` is HOST, HOST:PORT or [IPV6]:PORT. Retries, so either end may start first.
  [[nodiscard]] static ControlSocket connect(const std::string& address, Duration deadline);

  void send(std::string_view message, Duration deadline);
  [[nodiscard]] std::string receive(Duration deadline);

  /// Does not wait.
  [[nodiscard]] bool peer_hung_up();

  [[nodiscard]] const std::string& local_ip() const;
  [[nodiscard]] const std::string& peer_ip() const;

 private:
  std::unique_ptr<State> state_;
};

class ControlListener {
 public:
  /// Listens on that address alone. Port 0 takes a free one.
  explicit ControlListener(const std::string& address);
  ~ControlListener();

  [[nodiscard]] std::string address() const;
  /// Waits as long as it takes.
  [[nodiscard]] ControlSocket accept();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fabricsim::netprobe

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/errors.hpp"
#include "hwprobe/net/control.hpp"
#include "hwprobe/net/exchange.hpp"
#include "hwprobe/net_request.hpp"
#include "hwprobe/probe_process.hpp"

namespace fabricsim::netprobe {

/// What each end tells the other once its endpoints are open.
struct Introduction {
  std::string host;
  NetRequest request;
  std::vector<EndpointAddress> endpoints;
  bool pinned = false;
  bool gpu_direct = false;
};

/// The control messages. Each is checked against its limits as it is read, and a failure that the
/// peer reports is thrown here.
class Dialogue {
 public:
  Dialogue(ControlSocket socket, Duration timeout);

  [[nodiscard]] const ControlSocket& socket() const { return socket_; }
  [[nodiscard]] Duration timeout() const { return timeout_; }

  /// Returns once the peer has reached the same `stage`.
  void meet(const std::string& stage, std::optional<Duration> deadline = std::nullopt);

  void send(const Introduction& own);
  [[nodiscard]] Introduction receive_introduction();

  /// No step means that the result follows. `so_far`, if given, lets the peer keep it if this end
  /// dies.
  void send(std::optional<NetStep> step, const std::optional<NetResult>& so_far = {});
  [[nodiscard]] std::optional<NetStep> receive_step(const NetRequest& agreed, int nics,
                                                    const ProbeReport& report);

  void send(const NetResult& result);
  [[nodiscard]] NetResult receive_result();

  /// Tells the peer why this end is stopping, if it can still hear.
  void report(const Error& error);
  void throw_if_peer_left();

 private:
  ControlSocket socket_;
  Duration timeout_;
};

}  // namespace fabricsim::netprobe

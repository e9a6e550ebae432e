#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "hwprobe/net/dialogue.hpp"
#include "hwprobe/net/exchange.hpp"

namespace fabricsim::netprobe {

/// The NICs that the request asks for. Throws MissingHardware without them or its GPU runtime.
[[nodiscard]] std::vector<FabricNic> find_nics(const NetRequest& request,
                                               const std::string& local_ip, bool listening);

/// One end's NICs, each driven by a thread of its own near it.
class NicTeam {
 public:
  /// `request.memory` is not automatic. Refuses buffers that would crowd the machine.
  NicTeam(const NetRequest& request, const std::string& local_ip, bool listening);

  [[nodiscard]] int size() const { return static_cast<int>(endpoints_.size()); }
  [[nodiscard]] const Endpoint& endpoint(int index) const;
  /// Its request names the provider that was found.
  [[nodiscard]] Introduction introduction() const;

  void connect(const Introduction& peer, const std::string& peer_ip);

  /// Both ends call this with the same step. The connecting end gets the time of each repeat, from
  /// the first NIC's start to the last one's finish.
  std::vector<Duration> run(const NetStep& step, Dialogue& dialogue);

 private:
  /// Runs `work` for each lane while watching the peer and the deadline, then meets the peer.
  void run_stage(const std::string& stage, std::size_t lanes, Dialogue& dialogue,
                 const std::function<void(std::size_t)>& work);

  NetRequest request_;
  BufferLayout layout_;
  bool listening_;
  bool pinned_ = true;
  std::vector<std::unique_ptr<Endpoint>> endpoints_;
};

}  // namespace fabricsim::netprobe

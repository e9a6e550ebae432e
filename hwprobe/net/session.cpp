#include <algorithm>
#include <cstdlib>
#include <utility>

#include <fmt/core.h>

#include "core/child_process.hpp"
#include "core/errors.hpp"
#include "hwprobe/net/libfabric.hpp"
#include "hwprobe/net/team.hpp"
#include "hwprobe/probe_process.hpp"

namespace fabricsim::netprobe {
namespace {

/// A probe says hello at once, so a silent stranger need not hold the listener up for long.
constexpr Duration hello_deadline = 2_s;

/// Runs `work`, and tells the peer if it fails.
template <class Work>
auto reporting_to(Dialogue& dialogue, Work work) {
  try {
    return work();
  } catch (const std::exception&) {
    dialogue.report(current_error());
    throw;
  }
}

/// The connecting end, which decides what to measure.
class Leader {
 public:
  Leader(const NetRequest& request, Dialogue& dialogue, const ProbeReport& report)
      : request_(request), dialogue_(&dialogue), report_(report), team_(open_team()) {}

  void measure() {
    introduce();
    for (const NetOperation operation : request_.operations) {
      // The counts between one and all show where the rate stops growing.
      measure_series(operation, 1, request_.sizes);
      for (int nics = 2; nics < team_.size(); nics *= 2)
        measure_series(operation, nics, {request_.sizes.back()});
      if (team_.size() > 1) measure_series(operation, team_.size(), request_.sizes);
    }
    dialogue_->send(std::optional<NetStep>());
    dialogue_->send(result_);
  }

 private:
  /// Without GPUDirect, NCCL sends from host memory too.
  NicTeam open_team() {
    const std::string& local_ip = dialogue_->socket().local_ip();
    if (request_.memory != MemoryKind::automatic) return {request_, local_ip, false};
    const std::string provider = find_nics(request_, local_ip, false)[0].provider;
    request_.memory = NetMemory::best_kind();
    if (request_.memory != MemoryKind::host) {
      try {
        return {request_, local_ip, false};
      } catch (const MissingHardware& error) {
        fmt::print(stderr, "warning: using host memory: {}\n", error.what());
        if (has_rdma_nic(provider) && dynamic_cast<const NoGpuDirect*>(&error) != nullptr) {
          result_.gpu_direct = false;
          result_.flags.push_back(fmt::format("{}.", error.what()));
        }
        request_.memory = MemoryKind::host;
      }
    }
    return {request_, local_ip, false};
  }

  void introduce() {
    const ControlSocket& socket = dialogue_->socket();
    const Introduction own = team_.introduction();
    dialogue_->send(own);
    const Introduction peer = dialogue_->receive_introduction();
    team_.connect(peer, socket.peer_ip());
    result_.host = own.host;
    result_.peer_host = peer.host;
    result_.loopback =
        socket.local_ip() == socket.peer_ip() || socket.local_ip().starts_with("127.");
    result_.provider = own.request.provider;
    result_.libfabric_version = libfabric().release();
    result_.memory = name_of(request_.memory);
    result_.window = request_.window;
    result_.pinned = own.pinned && peer.pinned;
    result_.emulated_writes = team_.endpoint(0).emulates_writes();
    if (own.gpu_direct && peer.gpu_direct) result_.gpu_direct = true;
    result_.libraries = {libfabric().library.path()};
    if (request_.memory != MemoryKind::host)
      result_.libraries.push_back(gpu_runtime(result_.memory).library);
    if (!signals_writes(team_.endpoint(0).nic()) &&
        std::erase(request_.operations, NetOperation::write) > 0) {
      result_.notes.push_back(
          fmt::format("Writes were left out: {} cannot signal their arrival.", result_.provider));
    }
  }

  void measure_series(NetOperation operation, int nics, const std::vector<Bytes>& sizes) {
    NetSeries& series = result_.series.emplace_back(NetSeries{operation});
    for (int nic = 0; nic < nics; ++nic) series.nics.push_back(team_.endpoint(nic).nic().name);
    for (const Bytes size : sizes) {
      const auto bytes = static_cast<std::size_t>(size.count());
      NetSample sample{size};
      // A ping and its answer are two messages of one size; a window is answered with one byte.
      if (nics == 1) sample.latency = time_messages({operation, bytes, 1, bytes}, 2);
      sample.stream = time_messages({operation, bytes, request_.window, 1, nics}, request_.window);
      series.samples.push_back(sample);
      report_(result_);
      news_ = result_;
    }
  }

  ProbeTiming time_messages(NetStep step, int messages_per_round) {
    // The first rounds set up connections and caches; the fastest of them sizes the repeats.
    constexpr int warm_up_rounds = 3;
    step.repeats = warm_up_rounds;
    step.rounds = iterations_within(request_.effort, std::ranges::min(run(step)));
    step.repeats = request_.effort.repeats;
    return summarize_repeats(run(step), step.rounds * messages_per_round);
  }

  std::vector<Duration> run(NetStep step) {
    step.seed = ++steps_run_;
    dialogue_->send(step, std::exchange(news_, {}));
    return team_.run(step, *dialogue_);
  }

  NetRequest request_;
  Dialogue* dialogue_;
  const ProbeReport& report_;
  NetResult result_;
  std::optional<NetResult> news_;  ///< The result, if the peer has not heard its last sample
  NicTeam team_;
  std::uint64_t steps_run_ = 0;
};

/// Opens what the peer asks for, except where the listener's own options say otherwise.
NicTeam admit_peer(const NetRequest& own, Dialogue& dialogue) {
  dialogue.meet("hello", hello_deadline);
  const Introduction peer = dialogue.receive_introduction();
  NetRequest agreed = peer.request;
  if (!own.provider.empty()) agreed.provider = own.provider;
  if (!own.nics.empty()) agreed.nics = own.nics;
  if (own.memory != MemoryKind::automatic) agreed.memory = own.memory;
  if (agreed.memory == MemoryKind::automatic) agreed.memory = MemoryKind::host;
  NicTeam team(agreed, dialogue.socket().local_ip(), true);
  team.connect(peer, dialogue.socket().peer_ip());
  dialogue.send(team.introduction());
  return team;
}

void follow_session(NicTeam& team, Dialogue& dialogue, const ProbeReport& report) {
  const NetRequest agreed = team.introduction().request;
  reporting_to(dialogue, [&] {
    while (const auto step = dialogue.receive_step(agreed, team.size(), report))
      team.run(*step, dialogue);
    report(dialogue.receive_result());
  });
}

/// Drops connections until one is a probe that it can serve.
void listen_for_probe(const NetRequest& request, const ProbeReport& report) {
  // Before any waiting, so that a missing EFA, GPU or NIC is reported at once.
  static_cast<void>(find_nics(request, "", true));
  ControlListener listener(request.address);
  fmt::print(stderr, "listening on {}\n", listener.address());
  for (;;) {
    Dialogue dialogue(listener.accept(), request.timeout);
    std::optional<NicTeam> team;
    try {
      team = reporting_to(dialogue, [&] { return admit_peer(request, dialogue); });
    } catch (const std::exception& error) {
      fmt::print(stderr, "warning: dropped a connection: {}\n", error.what());
      continue;
    }
    return follow_session(*team, dialogue, report);
  }
}

void connect_to_probe(const NetRequest& request, const std::string& address,
                      const ProbeReport& report) {
  static_cast<void>(find_nics(request, "", false));
  Dialogue dialogue(ControlSocket::connect(address, request.timeout), request.timeout);
  reporting_to(dialogue, [&] {
    dialogue.meet("hello");
    Leader(request, dialogue, report).measure();
  });
}

/// In two processes: libfabric 2.6's shm provider crashes with both ends in one. No provider or GPU
/// runtime may start before the fork.
void run_both_ends(const NetRequest& request, const ProbeReport& report) {
  ControlListener listener("127.0.0.1:0");
  ChildProcess far_end("the far end", [&](const ChildChannel& /*near_end*/) {
    Dialogue dialogue(listener.accept(), request.timeout);
    NicTeam team = reporting_to(dialogue, [&] { return admit_peer(request, dialogue); });
    follow_session(team, dialogue, [](const ProbeResult&) {});
  });
  connect_to_probe(request, listener.address(), report);
  far_end.wait();
}

}  // namespace
}  // namespace fabricsim::netprobe

void fabricsim::measure_network(const NetRequest& request, const ProbeReport& report) {
  // Libraries that libfabric loads would catch signals and litter the folder with backtraces.
  setenv("IPATH_NO_BACKTRACE", "1", /*replace=*/0);
  setenv("HFI_NO_BACKTRACE", "1", /*replace=*/0);
  // Before libfabric 1.21, this alone keeps EFA from carrying a node's traffic through shared
  // memory.
  setenv("FI_EFA_ENABLE_SHM_TRANSFER", "0", /*replace=*/1);
  if (request.role == NetRole::listen) return netprobe::listen_for_probe(request, report);
  if (request.role == NetRole::loopback) return netprobe::run_both_ends(request, report);
  netprobe::connect_to_probe(request, request.address, report);
}

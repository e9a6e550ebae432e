#include <algorithm>
#include <cstdlib>
#include <utility>

#include <fmt/core.h>

#include "core/child_process.hpp"
#include "core/errors.hpp"
#include "hwprobe/net/team.hpp"
#include "hwprobe/probe_program.hpp"

namespace fabricsim {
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

NicTeam open_leading_team(NetRequest request, const std::string& local_ip) {
  if (request.memory != MemoryKind::automatic) return {request, local_ip, false};
  // GPU memory is never a reason to change the provider.
  request.provider = list_nics(request.provider, MemoryKind::host, local_ip)[0].provider;
  request.memory = NetMemory::best_kind();
  if (request.memory != MemoryKind::host) {
    try {
      return {request, local_ip, false};
    } catch (const MissingHardware& error) {
      fmt::print(stderr, "warning: using host memory: {}\n", error.what());
      request.memory = MemoryKind::host;
    }
  }
  return {request, local_ip, false};
}

/// The connecting end, which decides what to measure.
class Leader {
 public:
  Leader(const NetRequest& request, Dialogue& dialogue)
      : request_(request),
        dialogue_(&dialogue),
        team_(open_leading_team(request, dialogue.socket().local_ip())) {}

  NetResult measure() {
    NetResult result = introduce();
    for (const NetOperation operation : request_.operations) {
      // The counts between one and all show where the rate stops growing.
      result.series.push_back(measure_series(operation, 1, request_.sizes));
      for (int nics = 2; nics < team_.size(); nics *= 2) {
        result.series.push_back(measure_series(operation, nics, {request_.sizes.back()}));
      }
      if (team_.size() > 1) {
        result.series.push_back(measure_series(operation, team_.size(), request_.sizes));
      }
    }
    dialogue_->send(std::optional<NetStep>());
    dialogue_->send(result);
    return result;
  }

 private:
  NetResult introduce() {
    const ControlSocket& socket = dialogue_->socket();
    const Introduction own = team_.introduction();
    dialogue_->send(own);
    const Introduction peer = dialogue_->receive_introduction();
    team_.connect(peer, socket.peer_ip());
    return {own.host,
            peer.host,
            socket.local_ip() == socket.peer_ip() || socket.local_ip().starts_with("127."),
            own.request.provider,
            libfabric_version(),
            std::string(name_of(own.request.memory)),
            request_.window,
            own.pinned && peer.pinned,
            team_.endpoint(0).emulates_writes()};
  }

  NetSeries measure_series(NetOperation operation, int nics, const std::vector<Bytes>& sizes) {
    NetSeries series{operation};
    for (int nic = 0; nic < nics; ++nic) series.nics.push_back(team_.endpoint(nic).nic().name);
    for (const Bytes size : sizes) {
      const auto bytes = static_cast<std::size_t>(size.count());
      NetSample sample{size};
      // A ping and its answer are two messages of one size; a window is answered with one byte.
      if (nics == 1) sample.latency = time_messages({operation, bytes, 1, bytes}, 2);
      sample.stream = time_messages({operation, bytes, request_.window, 1, nics}, request_.window);
      series.samples.push_back(sample);
    }
    return series;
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
    dialogue_->send(step);
    return team_.run(step, *dialogue_);
  }

  NetRequest request_;
  Dialogue* dialogue_;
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

NetResult follow_session(NicTeam& team, Dialogue& dialogue) {
  const NetRequest agreed = team.introduction().request;
  return reporting_to(dialogue, [&] {
    while (const auto step = dialogue.receive_step(agreed, team.size())) team.run(*step, dialogue);
    return dialogue.receive_result();
  });
}

/// Before any waiting, so that a missing EFA, GPU or NIC is reported at once.
void check_hardware(const NetRequest& request) {
  const MemoryKind memory =
      request.memory == MemoryKind::automatic ? MemoryKind::host : request.memory;
  const NetMemory trial(memory, "", 1);
  static_cast<void>(choose_nics(list_nics(request.provider, memory, ""), request.nics, false));
}

/// Drops connections until one is a probe that it can serve, and returns the same result as that.
NetResult listen_for_probe(const NetRequest& request) {
  check_hardware(request);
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
    return follow_session(*team, dialogue);
  }
}

NetResult connect_to_probe(const NetRequest& request, const std::string& address) {
  check_hardware(request);
  Dialogue dialogue(ControlSocket::connect(address, request.timeout), request.timeout);
  return reporting_to(dialogue, [&] {
    dialogue.meet("hello");
    return Leader(request, dialogue).measure();
  });
}

/// In two processes: libfabric 2.6's shm provider crashes with both ends in one. No provider or GPU
/// runtime may start before the fork.
NetResult run_both_ends(const NetRequest& request) {
  ControlListener listener("127.0.0.1:0");
  ChildProcess far_end("the far end", [&](const ChildChannel& /*near_end*/) {
    Dialogue dialogue(listener.accept(), request.timeout);
    NicTeam team = reporting_to(dialogue, [&] { return admit_peer(request, dialogue); });
    follow_session(team, dialogue);
  });
  NetResult result = connect_to_probe(request, listener.address());
  far_end.wait();
  return result;
}

NetResult run_net_probe(const NetRequest& request) {
  if (request.role == NetRole::listen) return listen_for_probe(request);
  if (request.role == NetRole::loopback) return run_both_ends(request);
  return connect_to_probe(request, request.address);
}

}  // namespace
}  // namespace fabricsim

int main() {
  using namespace fabricsim;
  // EFA would otherwise carry traffic within a node through shared memory.
  setenv("FI_EFA_ENABLE_SHM_TRANSFER", "0", /*replace=*/0);
  return serve_probe([](ChildMessage& request) {
    return to_json_text(run_net_probe(read_net_request(request.take<std::string>())));
  });
}

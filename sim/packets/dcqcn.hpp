#pragma once

#include <algorithm>

#include "fabrics/transport_spec.hpp"
#include "sim/packets/packet.hpp"

namespace fabricsim::packets {

/// The sender's side of DCQCN (Zhu et al., SIGCOMM 2015), as HPCC's ns-3 has it from Mellanox's
/// NICs: at most one cut in a period, and increases by a timer alone. The timers are not events:
/// each call first catches up with them.
class Dcqcn {
 public:
  Dcqcn(const DcqcnSpec& spec, Bandwidth line_rate)
      : spec_(spec), line_rate_(line_rate), rate_(line_rate), target_(line_rate) {}

  [[nodiscard]] Bandwidth rate(Tick now) {
    if (now >= std::min(cut_due_, increase_due_)) catch_up(now);
    return rate_;
  }
  /// A congestion notification has come.
  void notify(Tick now);

  [[nodiscard]] bool is_throttled() const { return std::min(cut_due_, increase_due_) != never; }

 private:
  void catch_up(Tick now);
  void update_alpha(Tick now);
  void cut(Tick now);
  void increase();

  const DcqcnSpec& spec_;
  Bandwidth line_rate_;
  Bandwidth rate_;
  Bandwidth target_;
  double alpha_ = 1;
  std::uint32_t increases_ = 0;  ///< Since the last cut
  bool notified_ = false;        ///< In this period of alpha
  Tick first_notice_ = never;    ///< The periods count from it
  Tick alpha_due_ = never;
  Tick cut_due_ = never;
  Tick increase_due_ = never;
};

}  // namespace fabricsim::packets

#include "sim/packets/dcqcn.hpp"

namespace fabricsim::packets {

void Dcqcn::notify(Tick now) {
  if (first_notice_ == never) {
    first_notice_ = now;
    alpha_due_ = now + to_ticks(spec_.alpha_period);
  } else {
    catch_up(now);
    update_alpha(now);
    notified_ = true;
  }
  const Tick period = to_ticks(spec_.cut_period);
  cut_due_ = now + period - (now - first_notice_) % period;
}

void Dcqcn::catch_up(Tick now) {
  while (now >= std::min(cut_due_, increase_due_)) {
    cut_due_ <= increase_due_ ? cut(cut_due_) : increase();
  }
}

void Dcqcn::update_alpha(Tick now) {
  if (now < alpha_due_) return;
  const Tick period = to_ticks(spec_.alpha_period);
  const Tick quiet_periods = (now - alpha_due_) / period;
  alpha_ += spec_.gain * ((notified_ ? 1 : 0) - alpha_);
  if (quiet_periods > 0) alpha_ *= std::pow(1 - spec_.gain, static_cast<double>(quiet_periods));
  notified_ = false;
  alpha_due_ += (quiet_periods + 1) * period;
}

void Dcqcn::cut(Tick now) {
  update_alpha(now);
  if (increases_ > 0) target_ = rate_;  // Cuts in a row keep the target
  const Bandwidth floor = spec_.min_rate.value_or(std::min(1_Gbps, line_rate_ / 100));
  rate_ = std::max(rate_ * (1 - alpha_ / 2), std::min(floor, line_rate_));
  increases_ = 0;
  cut_due_ = never;
  increase_due_ = now + to_ticks(spec_.increase_period);
}

void Dcqcn::increase() {
  // One step of fast recovery, one additive, and then hyper increase. HPCC's scripts scale the
  // steps with the line rate: 80 and 800 Mb/s at 400 Gb/s.
  if (increases_ == 1) target_ += spec_.additive_increase.value_or(line_rate_ / 5000);
  if (increases_ > 1) target_ += spec_.hyper_increase.value_or(line_rate_ / 500);
  ++increases_;
  target_ = std::min(target_, line_rate_);
  rate_ = (rate_ + target_) / 2;
  increase_due_ += to_ticks(spec_.increase_period);
  if (rate_ < line_rate_ * (1 - 1e-4)) return;
  rate_ = line_rate_;
  increase_due_ = never;
}

}  // namespace fabricsim::packets

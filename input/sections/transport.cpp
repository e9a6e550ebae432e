#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "core/text.hpp"
#include "input/sections/sections.hpp"

namespace fabricsim {
namespace {

Takes<Bytes> whole_size(Bytes least, Bytes most) {
  return takes::size().only_if(
      [=](Bytes size) {
        return size >= least && size <= most && size.count() == std::floor(size.count());
      },
      fmt::format("found {{}}; give a whole number of bytes from {} to {}", least.count(),
                  most.count()));
}

Takes<Duration> timer_period() {
  return takes::time({"4us"}).only_if([](Duration time) { return time >= 1_ns && time <= 1000_s; },
                                      "found {}; give a time from 1ns to 1000s");
}

Takes<EcnSpec> ecn_section() {
  const Keys<EcnSpec> keys{
      {"min", &EcnSpec::min, takes::size(), "A queue marks no packet up to this depth"},
      {"max", &EcnSpec::max, takes::size(), "Past this depth it marks them all"},
      {"probability", &EcnSpec::probability, takes::share(), "The share that it marks at max"},
  };
  return takes::section(keys).then([](const Section& given, const EcnSpec& ecn) {
    if (ecn.min.has_value() != ecn.max.has_value()) {
      given[ecn.min ? "max" : "min"].fail("missing; give min and max together");
    }
    if (ecn.min > ecn.max) given["max"].reject("{} is below min");
  });
}

Takes<DcqcnSpec> dcqcn_section() {
  return takes::section<DcqcnSpec>({
      {"gain", &DcqcnSpec::gain, takes::share(), "g: how far alpha moves in each period"},
      {"alpha_period", &DcqcnSpec::alpha_period, timer_period(), "Between updates of alpha"},
      {"cut_period", &DcqcnSpec::cut_period, timer_period(), "The least time between two cuts"},
      {"increase_period", &DcqcnSpec::increase_period, timer_period(), "Between increases"},
      {"additive_increase", &DcqcnSpec::additive_increase, takes::rate(),
       "What the second increase after a cut adds to the target rate"},
      {"hyper_increase", &DcqcnSpec::hyper_increase, takes::rate(), "What each later one adds"},
      {"min_rate", &DcqcnSpec::min_rate, takes::rate(), "No cut goes below this"},
  });
}

Takes<WindowSpec> window_value() {
  using enum WindowSpec::Kind;
  const auto named = takes::choice<WindowSpec>({{"none", {none}}, {"bdp", {bdp}}});
  const auto size = takes::size().only_if([](Bytes given) { return given > Bytes(); },
                                          "must be above zero; for no window, write none");
  return {
      Form::either({named.form, size.form}), [=](const Section& given) {
        return has_digit(given.text()) ? WindowSpec{fixed, size.read(given)} : named.read(given);
      }};
}

const Takes<TransportType>& transport_type() {
  static const auto type =
      takes::one_of<TransportType>(transport_names).required("roce, infiniband or uec");
  return type;
}

const Keys<TransportSpec>& transport_keys() {
  static const Keys<TransportSpec> keys{
      {"type", &TransportSpec::type, transport_type(), "The protocol"},
      {"congestion_control", &TransportSpec::congestion_control,
       takes::one_of<CongestionControl>(congestion_control_names),
       "RoCE takes none or dcqcn; Ultra Ethernet has nscc"},
      {"mtu", &TransportSpec::mtu, whole_size(256_B, 16_KiB), "The payload of a full packet"},
      {"header", &TransportSpec::header, whole_size(1_B, 1_KiB), "What each packet adds to that"},
      {"buffer", &TransportSpec::buffer, takes::size(), "Of each switch"},
      {"pfc", &TransportSpec::pfc, takes::flag(), "Whether RoCE's switches pause, or else drop"},
      {"ecn", &TransportSpec::ecn, ecn_section(), "When a queue marks packets"},
      {"dcqcn", &TransportSpec::dcqcn, dcqcn_section(), "The senders' settings under DCQCN"},
      {"window", &TransportSpec::window, window_value(),
       "The most that a connection may have unacknowledged"},
      {"timeout", &TransportSpec::timeout, timer_period(), "Until a lost packet is sent again"},
  };
  return keys;
}

TransportSpec read_transport(const Section& given) {
  using enum CongestionControl;
  if (given.is_scalar()) {
    const TransportType type = transport_type().read(given);
    return {type, type == TransportType::uec ? nscc : none};
  }
  TransportSpec spec = transport_keys().read(given);
  const bool roce = spec.type == TransportType::roce;
  const bool uec = spec.type == TransportType::uec;
  // So that one file can compare transports, a later choice may leave a key behind.
  const auto refuse = [&](std::string_view key, std::string_view problem) {
    if (!given[key] || given[key].layer() < given["type"].layer()) return;
    const Section control = given["congestion_control"];
    if (roce && control && given[key].layer() < control.layer()) return;
    given[key].fail(problem);
  };
  if (!roce || spec.congestion_control == nscc) {
    const CongestionControl own = uec ? nscc : none;
    if (std::exchange(spec.congestion_control, own) != own) {
      refuse("congestion_control", "roce takes none or dcqcn, infiniband none, and uec nscc");
    }
  }
  if (!roce && !std::exchange(spec.pfc, true)) refuse("pfc", "only roce has PFC; remove it");
  if (uec && std::exchange(spec.window, {}).kind != WindowSpec::Kind::none) {
    refuse("window", "NSCC sets the window of uec; remove it");
  }
  for (const std::string_view key : {"ecn", "dcqcn"}) {
    if (spec.congestion_control == dcqcn || (uec && key == "ecn")) continue;
    refuse(key, "it has no effect without type: roce and congestion_control: dcqcn");
  }
  return spec;
}

}  // namespace

Takes<TransportSpec> transport_section() {
  return {Form::either({transport_type().form, transport_keys().form()}), read_transport};
}

}  // namespace fabricsim

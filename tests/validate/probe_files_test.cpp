#include "core/files.hpp"
#include "hwprobe/results.hpp"
#include "tests/support/program.hpp"
#include "tests/validate/log_checks.hpp"

namespace fabricsim {
namespace {

ProbeTiming exactly(Duration time) { return {time, time, time, 5, 1}; }

/// A window of 32 on NICs that each send one message in `gap`, or at `rate`, with `latency` one
/// way.
NetSeries planted_series(NetOperation operation, std::size_t nics, Duration latency, Duration gap,
                         Bandwidth rate) {
  NetSeries series{operation, std::vector<std::string>(nics, "nic")};
  for (const Bytes size : {1_B, 16_MiB}) {
    const Duration window = 31 * std::max(gap, size / rate) + size / rate + 2 * latency;
    series.samples.push_back({size, std::nullopt, exactly(window / 32)});
    if (nics == 1) series.samples.back().latency = exactly(latency + size / rate);
  }
  return series;
}

NetResult planted_node() {
  using enum NetOperation;
  return {.provider = "efa",
          .memory = "cuda",
          .window = 32,
          .emulated_writes = false,
          .series = {planted_series(send, 1, 20_us, 2_us, 10_GBps),
                     planted_series(send, 4, 20_us, 2_us, 10_GBps),
                     planted_series(write, 1, 15_us, 500_ns, 12_GBps),
                     planted_series(write, 2, 15_us, 500_ns, 12_GBps),
                     planted_series(write, 4, 15_us, 500_ns, 6_GBps)},
          .gpu_direct = true};
}

TEST_CASE("a probe's writes on one NIC are fitted apart from its sends and its other NIC counts") {
  const Measurements found = read_log(to_json_text(planted_node()));
  REQUIRE(found.tables.size() == 2);
  CHECK(found.tables[0].samples.at(0).time == near(15_us, 1e-4));
  CHECK(last_rate(found.tables[1]) == near(12_GBps, 1e-4));
  CHECK(has_warning(found.tables[1], "injection-ceiling"));
  CHECK_FALSE(has_warning(found.tables[1], "gpudirect"));
  CHECK_THAT(found.warnings.at(0).message, mentions("sends left out"));
}

TEST_CASE("a probe's sends are fitted where its writes are emulated, may be, or were cut short") {
  NetResult node = planted_node();
  const int fault = GENERATE(0, 1, 2);
  if (fault == 0) node.emulated_writes = true;
  if (fault == 1) node.emulated_writes.reset();
  if (fault == 2) node.series[2].samples.pop_back();
  const Measurements found = read_log(to_json_text(node));
  CHECK(last_rate(found.tables.at(1)) == near(10_GBps, 1e-4));
  CHECK_FALSE(has_warning(found.tables[1], "injection-ceiling"));
  CHECK_THAT(found.warnings.at(0).message, mentions("writes left out"));
}

TEST_CASE("the round trip that ends each window is no cost of its messages") {
  NetResult node = planted_node();
  CHECK(read_log(to_json_text(node)).tables.at(1).samples.at(0).time == near(500_ns, 1e-4));
  // With no small size, the answer's way back is what the rate leaves of the latency.
  node.series = {node.series[2]};
  node.series[0].samples.erase(node.series[0].samples.begin());
  CHECK(last_rate(read_log(to_json_text(node)).tables.at(1)) == near(12_GBps, 1e-4));
  node.series = {planted_series(NetOperation::write, 1, 15_us, 10_ns, 12_GBps)};
  const Measurement streams = read_log(to_json_text(node)).tables.at(1);
  CHECK(streams.samples.size() == 1);
  CHECK_THAT(streams.warnings.at(0).message, mentions("1 of 2 streams left out"));
}

TEST_CASE("a probe's doubts reach the fit as warnings") {
  NetResult node = planted_node();
  node.gpu_direct = GENERATE(std::optional<bool>(), std::optional(false));
  node.emulated_writes = true;
  node.series = {node.series[2]};
  node.error = "the peer has gone";
  const Measurements found = read_log(to_json_text(node));
  CHECK(has_warning(found.tables.at(0), "gpudirect"));
  CHECK(has_warning(found.tables.at(0), "emulated-writes"));
  CHECK_THAT(found.warnings.at(0).message, mentions("stopped early: the peer has gone"));
}

TEST_CASE("copies on streams that were not held give a rate and no latency") {
  // Its runtime took 2 us plus the size over 100 GB/s, for 4 KiB, 2 MiB and 64 MiB.
  const Measurements found =
      read_log(read_file(source_path("tests/releases/0.1.0/probe-peer.json"), 1_MiB));
  const Measurement& table = found.tables.at(0);
  CHECK(table.timed == Timed::peak);
  REQUIRE(table.samples.size() == 1);
  CHECK(table.samples[0].time == near(2_us + 64_MiB / 100_GBps, 1e-6));
  CHECK_THAT(table.warnings.at(0).message, mentions("cost of issuing"));
}

}  // namespace
}  // namespace fabricsim

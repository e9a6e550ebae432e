#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/probe_arguments.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/names.hpp"
#include "hwprobe/peer/findings.hpp"
#include "hwprobe/peer/measure.hpp"
#include "hwprobe/peer/plan.hpp"
#include "hwprobe/topology/index_list.hpp"

namespace fabricsim {
namespace {

struct PeerFlags {
  std::string runtime = "auto";
  std::string gpus;
  std::string plan;
  std::string save_plan;
  SamplingFlags sampling{"4KiB:256MiB"};
  ProbeOutput output;
};

std::vector<std::string> transfer_row(const MeasuredTransfer& measured) {
  const Transfer& transfer = measured.transfer;
  std::vector<std::string> cells{std::string(name_of(transfer.kind)), route_text(transfer),
                                 std::string(name_of(measured.link))};
  if (measured.samples.empty()) {
    cells.emplace_back("failed");
    return cells;
  }
  const PeerSample& smallest = measured.samples.front();
  const PeerSample& largest = measured.samples.back();
  cells.insert(cells.end(),
               {transfer.peers.empty() ? "" : (measured.peer_access ? "yes" : "no"),
                to_text(smallest.size), to_text(smallest.time.median), to_text(largest.size)});
  add_rate_cells(cells, copy_count(transfer) * largest.size, largest.time);
  return cells;
}

std::string peer_text(const PeerResult& result) {
  Table gpus({{"GPU", Align::right}, {"bus"}, {"name"}});
  for (const auto& [name, bus_id, index] : result.gpus)
    gpus.add_row({std::to_string(index), bus_id, name});
  Table transfers(with_number_columns({{"kind"}, {"GPUs"}, {"class"}, {"peer access"}},
                                      {"smallest", "time", "largest", "total rate", "min", "max"}));
  for (const MeasuredTransfer& measured : result.transfers)
    transfers.add_row(transfer_row(measured));
  return fmt::format("host: {}   runtime: {} {}\nloaded: {}\n\n{}\n{}\n{}{}{}", result.host,
                     result.runtime, result.runtime_version, result.library, gpus.text(),
                     transfers.text(), stop_line(result.error),
                     labelled_lines("FLAG", result.flags), labelled_lines("Note", result.notes));
}

ExitStatus peer_status(const PeerResult& result) {
  const auto unmeasured = [](const MeasuredTransfer& each) { return !each.verified; };
  if (std::ranges::any_of(result.transfers, &MeasuredTransfer::corrupt)) return ExitStatus::fault;
  if (std::ranges::any_of(result.transfers, unmeasured)) return ExitStatus::unfinished;
  return result.flags.empty() ? ExitStatus::success : ExitStatus::fault;
}

ExitStatus probe_peer(const PeerFlags& flags) {
  flags.output.check();
  refuse_to_overwrite("--out", flags.output.file, {flags.plan});
  const Effort effort = flags.sampling.effort();
  std::vector<Transfer> transfers;
  if (!flags.plan.empty()) {
    if (!flags.gpus.empty() || !flags.sampling.sizes.empty()) {
      throw InputError("--plan gives the GPUs and sizes; leave out --gpus and --sizes");
    }
    transfers = read_plan(read_file(flags.plan, largest_probe_input), flags.plan);
  }
  const std::vector<Bytes> sizes = flags.sampling.size_list();
  std::vector<int> gpus;
  if (!flags.gpus.empty()) gpus = flag_value("--gpus", flags.gpus, parse_index_list);

  const auto measure = [&](const ProbeReport& report) {
    const GpuRuntime& runtime = find_gpus(flags.runtime);
    const int last = runtime.gpus.back().index;
    if (gpus.empty()) gpus = parse_index_list(fmt::format("0-{}", last));
    if (gpus.back() > last)
      throw InputError(
          fmt::format("--gpus: there is no GPU {}; the last is {}", gpus.back(), last));
    if (flags.plan.empty()) transfers = all_transfers(gpus, sizes);
    if (!flags.save_plan.empty()) write_file(flags.save_plan, plan_text(transfers));
    measure_transfers(runtime, transfers, effort, report);
  };
  PeerResult result;
  const auto keep = [&](const ProbeResult& report) {
    const auto& part = std::get<PeerResult>(report);
    if (result.transfers.empty()) {
      result = part;
    } else {
      result.transfers.push_back(part.transfers.front());
    }
  };
  return run_measurement(measure, keep, [&](const std::optional<std::string>& error) {
    result.error = error;
    add_findings(result);
    flags.output.emit(peer_text(result), to_json_text(result));
    return peer_status(result);
  });
}

}  // namespace

void add_probe_peer_command(Command& probe) {
  Command command = probe.subcommand("peer", "Time copies between GPUs, and to and from the host");
  const auto flags = std::make_shared<PeerFlags>();
  command.choice("--runtime", flags->runtime, {"auto", "hip", "cuda"}, "The GPU runtime");
  command.option("--gpus", flags->gpus, "Measure only these, such as 0-3,6");
  flags->sampling.declare(command);
  command.option("--save-plan", flags->save_plan, "Save the list of transfers, to edit and replay");
  command.option("--plan", flags->plan, "Run the transfers in this file");
  flags->output.declare(command);
  command.action([flags] { return probe_peer(*flags); });
}

}  // namespace fabricsim

#include <memory>
#include <set>

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/probe_arguments.hpp"
#include "core/format.hpp"
#include "core/names.hpp"
#include "hwprobe/net_request.hpp"

namespace fabricsim {
namespace {

struct NetFlags {
  NetRequest request;
  std::string listen;
  std::string connect;
  bool loopback = false;
  std::string memory = "auto";
  int gpu = -1;
  std::string operation = "both";
  int window = 0;
  std::string timeout = "15s";
  SamplingFlags sampling{"64:16MiB"};
  ProbeOutput output;
};

NetRole net_role(const NetFlags& flags) {
  if (!flags.listen.empty() + !flags.connect.empty() + flags.loopback != 1) {
    throw InputError("give one of --listen ADDRESS, --connect ADDRESS and --loopback");
  }
  if (flags.listen.empty()) return flags.loopback ? NetRole::loopback : NetRole::connect;
  if (flags.sampling.given() || flags.window != 0 || flags.operation != "both") {
    throw InputError("--sizes, --repeats, --budget, --window and --operation go with --connect");
  }
  return NetRole::listen;
}

NetRequest net_request(const NetFlags& flags) {
  NetRequest request = flags.request;
  request.role = net_role(flags);
  request.address = flags.listen + flags.connect;
  request.memory = static_cast<MemoryKind>(choose_name(flags.memory, names_of(MemoryKind())));
  const std::vector<std::string>& nics = request.nics.names;
  if (!nics.empty() + (flags.gpu >= 0) + request.nics.all > 1) {
    throw InputError("give at most one of --nic, --gpu and --all-nics");
  }
  if (!flags.loopback && std::set(nics.begin(), nics.end()).size() != nics.size()) {
    throw InputError("--nic names one NIC twice, which would count it as two");
  }
  if (flags.gpu >= 0) request.nics.gpu = flags.gpu;
  request.sizes = flags.sampling.size_list();
  request.effort = flags.sampling.effort();
  request.timeout = bounded_time("--timeout", flags.timeout, 3600_s);
  if (request.sizes.back() > largest_message) {
    throw InputError(fmt::format("--sizes: a message may be at most {}", to_text(largest_message)));
  }
  if (flags.window != 0) request.window = flags.window;
  if (flags.operation != "write") request.operations.push_back(NetOperation::send);
  if (flags.operation != "send") request.operations.push_back(NetOperation::write);
  return request;
}

std::string net_text(const NetResult& result) {
  Table table(with_number_columns({{"operation"}},
                                  {"NICs", "size", "latency", "total rate", "min", "max"}));
  std::vector<std::string> nics;
  for (const NetSeries& series : result.series) {
    if (series.nics.size() > nics.size()) nics = series.nics;
    for (const NetSample& sample : series.samples) {
      std::vector<std::string> cells{std::string(name_of(series.operation)),
                                     std::to_string(series.nics.size()), to_text(sample.size),
                                     sample.latency ? to_text(sample.latency->median) : ""};
      add_rate_cells(cells, static_cast<double>(series.nics.size()) * sample.size, sample.stream);
      table.add_row(cells);
    }
  }
  const std::string setting = fmt::format(
      "{} (libfabric {})   memory: {}{}   window: {}   threads: {}", result.provider,
      result.libfabric_version, result.memory, result.gpu_direct == true ? ", by GPUDirect" : "",
      result.window, result.pinned ? "pinned" : "not pinned");
  return fmt::format("from {} to {}\nprovider: {}\nloaded: {}\n{}\n{}\n{}{}{}",
                     printable(result.host), printable(result.peer_host), printable(setting),
                     printable(fmt::format("{}", fmt::join(result.libraries, " "))),
                     labelled_lines("NICs", {fmt::format("{}", fmt::join(nics, " "))}),
                     table.text(), stop_line(result.error), labelled_lines("FLAG", result.flags),
                     labelled_lines("Note", net_notes(result)));
}

ExitStatus probe_net(const NetFlags& flags) {
  flags.output.check();
  const NetRequest request = net_request(flags);
  NetResult result;
  return run_measurement([&](const ProbeReport& report) { measure_network(request, report); },
                         [&](const ProbeResult& so_far) { result = std::get<NetResult>(so_far); },
                         [&](const std::optional<std::string>& error) {
                           result.error = error;
                           flags.output.emit(net_text(result), to_json_text(result));
                           return result.flags.empty() ? ExitStatus::success : ExitStatus::fault;
                         });
}

}  // namespace

void add_probe_net_command(Command& probe) {
  Command command = probe.subcommand("net", "Time sends and RDMA writes between two nodes");
  const auto flags = std::make_shared<NetFlags>();
  command.option("--listen", flags->listen, "Wait for the other node on this HOST[:PORT] alone");
  command.option("--connect", flags->connect, "Measure against the node listening at HOST[:PORT]");
  command.flag("--loopback", flags->loopback, "Run both ends on this machine");
  command.option("--provider", flags->request.provider,
                 "A libfabric provider: efa, verbs, tcp, shm, ... (default efa if present)");
  command.choice("--memory", flags->memory, {"auto", "host", "cuda", "hip"},
                 "Where the buffers are; auto takes GPU memory if the provider can");
  command.option("--nic", flags->request.nics.names,
                 "Use this NIC; repeatable (default the first)");
  command.option("--gpu", flags->gpu, 0, 1023, "Use the NICs in this GPU's group");
  command.flag("--all-nics", flags->request.nics.all, "Use all NICs at once");
  command.choice("--operation", flags->operation, {"both", "send", "write"}, "What to time");
  command.option("--window", flags->window, 1, largest_window, "Messages in flight (default 32)");
  flags->sampling.declare(command);
  command.option("--timeout", flags->timeout, "Give up after this long without progress");
  flags->output.declare(command);
  command.action([flags] { return probe_net(*flags); });
}

}  // namespace fabricsim

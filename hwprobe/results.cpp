#include "hwprobe/results.hpp"

#include "hwprobe/json.hpp"

namespace fabricsim {

int copy_count(const Transfer& transfer) {
  if (transfer.kind == TransferKind::fan_out) return static_cast<int>(transfer.peers.size());
  return transfer.kind == TransferKind::both_ways ? 2 : 1;
}

Bandwidth total_rate(const Transfer& transfer, const PeerSample& sample) {
  return copy_count(transfer) * sample.size / sample.time.median;
}

Bandwidth total_rate(const NetSeries& series, const NetSample& sample) {
  return static_cast<double>(series.nics.size()) * sample.size / sample.stream.median;
}

void json_members(JsonMembers& members, ProbeTiming& time) {
  members("median_s", time.median);
  members("min_s", time.min);
  members("max_s", time.max);
  members("repeats", time.repeats, {1});
  members("iterations", time.iterations, {1});
}

void json_members(JsonMembers& members, Transfer& transfer) {
  members("kind", transfer.kind);
  const bool from_host = transfer.kind == TransferKind::host_to_device;
  members(from_host ? "dst" : "src", transfer.gpu);
  if (transfer.kind == TransferKind::fan_out) {
    members("dst", transfer.peers);
    members.expect(!transfer.peers.empty(), "dst", "at least one GPU");
  } else if (from_host || transfer.kind == TransferKind::device_to_host) {
    const std::string host_end = from_host ? "src" : "dst";
    members.expect(members.source != nullptr && !members.source->has(host_end), host_end,
                   "no such key, since that end is the host");
  } else {
    transfer.peers.resize(1);
    members("dst", transfer.peers[0]);
  }
  members("sizes_bytes", transfer.sizes);
}

void json_members(JsonMembers& members, PeerSample& sample) {
  members("size_bytes", sample.size);
  members("time", sample.time);
}

void json_members(JsonMembers& members, MeasuredTransfer& measured) {
  json_members(members, measured.transfer);
  members("class", measured.link);
  members("peer_access", measured.peer_access);
  members("verified", measured.verified);
  members.optional("held", measured.held);
  if (members.source != nullptr || !measured.error.empty())
    members.optional("error", measured.error);
  if (members.source != nullptr || measured.corrupt) members.optional("corrupt", measured.corrupt);
  members("samples", measured.samples);
  for (std::size_t i = 0; Json & sample : members.json["samples"]) {
    sample["bytes_per_s"] = total_rate(measured.transfer, measured.samples[i++]).bytes_per_s();
  }
}

void json_members(JsonMembers& members, PeerDevice& gpu) {
  members.optional("index", gpu.index);
  members("name", gpu.name);
  members("bus_id", gpu.bus_id);
}

void json_members(JsonMembers& members, PeerResult& result) {
  members.json = {{"version", probe_format_version}, {"probe", "peer"}};
  members("host", result.host);
  members("runtime", result.runtime);
  members("runtime_version", result.runtime_version);
  members.optional("library", result.library);
  members("gpus", result.gpus);
  members.optional("scale_up", result.scale_up);
  members.optional("flags", result.flags);
  members.optional("notes", result.notes);
  members.optional("error", result.error);
  members("transfers", result.transfers);
}

void json_members(JsonMembers& members, NetSample& sample) {
  members("size_bytes", sample.size);
  members.optional("latency", sample.latency);
  members("stream", sample.stream);
}

void json_members(JsonMembers& members, NetSeries& series) {
  members("operation", series.operation);
  members("nics", series.nics);
  members.expect(!series.nics.empty(), "nics", "at least one NIC");
  members("samples", series.samples);
  for (std::size_t i = 0; Json & sample : members.json["samples"]) {
    sample["bytes_per_s"] = total_rate(series, series.samples[i++]).bytes_per_s();
  }
}

void json_members(JsonMembers& members, NetResult& result) {
  members.json = {{"version", probe_format_version}, {"probe", "net"}};
  members("host", result.host);
  members("peer_host", result.peer_host);
  members("loopback", result.loopback);
  members("provider", result.provider);
  members("libfabric_version", result.libfabric_version);
  members("memory", result.memory);
  members("window", result.window, {1});
  members("pinned", result.pinned);
  members.optional("emulated_writes", result.emulated_writes);
  members.optional("gpu_direct", result.gpu_direct);
  members.optional("libraries", result.libraries);
  members.optional("flags", result.flags);
  members.optional("notes", result.notes);
  members.optional("error", result.error);
  members("series", result.series);
}

std::string to_json_text(const PeerResult& result) { return probe_json_text(json_of(result)); }
std::string to_json_text(const NetResult& result) { return probe_json_text(json_of(result)); }

ProbeResult read_probe_result(std::string_view json, const std::string& source) {
  const Json document = parse_versioned_json(json, source);
  const JsonField root(document, source);
  const std::string probe = root["probe"].as<std::string>();
  if (probe == "peer") return root.as<PeerResult>();
  if (probe == "net") return root.as<NetResult>();
  root["probe"].refuse("peer or net; only those probes measure rates");
}

}  // namespace fabricsim

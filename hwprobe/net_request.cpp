#include "hwprobe/net_request.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/format.hpp"
#include "hwprobe/json.hpp"

namespace fabricsim {

void json_members(JsonMembers& members, NetRequest& request) {
  members.json["version"] = probe_format_version;
  members("role", request.role);
  members("address", request.address);
  members("provider", request.provider);
  members("memory", request.memory);
  members("nics", request.nics.names);
  members.expect(request.nics.names.size() <= most_nics, "nics",
                 fmt::format("at most {}", most_nics));
  members.optional("gpu", request.nics.gpu);
  members("all_nics", request.nics.all);
  members("operations", request.operations);
  std::vector<Bytes>& sizes = request.sizes;
  members("sizes_bytes", sizes);
  members.expect(
      !sizes.empty() && sizes.size() <= most_sizes && std::ranges::is_sorted(sizes) &&
          sizes.back() <= largest_message,
      "sizes_bytes",
      fmt::format("1 to {} rising sizes, up to {}", most_sizes, to_text(largest_message)));
  members("window", request.window, {1, largest_window});
  members("repeats", request.effort.repeats, {fewest_repeats, most_repeats});
  members("budget_s", request.effort.budget);
  members("timeout_s", request.timeout);
}

std::string to_json_text(const NetRequest& request) {
  return probe_json_text(json_of(request), -1);
}

NetRequest read_net_request(std::string_view text) {
  return JsonField(parse_versioned_json(text, "request"), "request").as<NetRequest>();
}

#ifndef FABRICSIM_HAS_LIBFABRIC
void measure_network(const NetRequest& /*request*/, const ProbeReport& /*report*/) {
  throw MissingHardware("this program was built without libfabric's headers");
}
#endif

}  // namespace fabricsim

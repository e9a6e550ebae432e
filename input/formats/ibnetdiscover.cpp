#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <unordered_map>

#include <fmt/core.h>

#include "core/format.hpp"
#include "core/text.hpp"
#include "fabrics/hosts.hpp"
#include "input/formats/clusters.hpp"

// Follows what rdma-core's infiniband-diags/ibnetdiscover.c prints.
namespace fabricsim {
namespace {

/// Reads a line from the left. Blanks are optional throughout, since terminal logs lose tabs.
class LineCursor {
 public:
  explicit LineCursor(std::string_view line) : rest_(line) {}

  bool take(std::string_view word) {
    skip_blanks();
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  std::optional<std::uint32_t> number() {
    skip_blanks();
    std::uint32_t value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    rest_ = {end, rest_.end()};
    return error == std::errc() ? std::optional(value) : std::nullopt;
  }
  /// "[7]".
  std::optional<std::uint32_t> port() {
    const auto value = take("[") ? number() : std::nullopt;
    return value && take("]") ? value : std::nullopt;
  }
  std::string_view word() {
    skip_blanks();
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" \t"));
    rest_.remove_prefix(word.size());
    return word;
  }
  /// Between the next quote and the one after it, or the line's last.
  std::optional<std::string_view> quoted(char quote, bool to_last) {
    const std::size_t open = rest_.find(quote);
    const std::size_t close = to_last ? rest_.rfind(quote) : rest_.find(quote, open + 1);
    if (open == rest_.npos || close == rest_.npos || close == open) return std::nullopt;
    const std::string_view inside = rest_.substr(open + 1, close - open - 1);
    rest_.remove_prefix(close + 1);
    return inside;
  }

 private:
  void skip_blanks() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
  }

  std::string_view rest_;
};

/// The data rate of "4x" and "HDR"; nothing for "???", as an old tool prints for a newer speed.
std::optional<Bandwidth> infiniband_rate(std::string_view width, std::string_view speed) {
  // In Gb/s a lane, after 8b/10b up to QDR and 64b/66b from FDR10.
  static const std::map<std::string_view, double> lane_rates{
      {"SDR", 2},  {"DDR", 4},  {"QDR", 8},   {"FDR10", 10}, {"FDR", 14.0625 * 64 / 66},
      {"EDR", 25}, {"HDR", 50}, {"NDR", 100}, {"XDR", 200}};
  static const std::map<std::string_view, double> lanes{
      {"1x", 1}, {"2x", 2}, {"4x", 4}, {"8x", 8}, {"12x", 12}};
  if (!lanes.contains(width) || !lane_rates.contains(speed)) return std::nullopt;
  return lanes.at(width) * lane_rates.at(speed) * 1_Gbps;
}

/// Whether a description is one that an adapter has before its host gives it a name.
bool names_no_host(std::string_view description) {
  const std::string all = lower_case(description);
  const std::string_view first = LineCursor(all).word();
  const std::string_view stem = first.substr(0, first.find('.'));
  constexpr std::array defaults{"", "localhost", "ubuntu", "(none)", "qlogic", "infinipath"};
  return std::ranges::find(defaults, stem) != defaults.end() || first.starts_with("hca-") ||
         first.starts_with("mlx5_") || first.starts_with("mlx4_") ||
         contains(all, "mellanox technologies", "nvidia technologies") ||
         (first.starts_with("mt") && contains(all, " connectx", " bluefield"));
}

/// "MF0;core1:MCS8500/L16/U2" is the chassis "core1" and the chip "L16.U2".
std::pair<std::string, std::string> chassis_and_chip(std::string_view description) {
  std::string chip;
  if (const std::size_t start = description.find(';');
      description.starts_with("MF") && start != description.npos) {
    const std::size_t model = std::min(description.find(':', start), description.size());
    chip = description.substr(std::min(description.find('/', model), description.size() - 1) + 1);
    std::ranges::replace(chip, '/', '.');
    description = description.substr(start + 1, model - start - 1);
  }
  return {plain_name(description.substr(0, description.find_last_not_of(' ') + 1)),
          plain_name(chip)};
}

class IbnetdiscoverReader {
 public:
  IbnetdiscoverReader(const std::string& name, std::optional<Bandwidth> unknown_rate)
      : name_(name), unknown_rate_(unknown_rate) {}

  /// Banners, prompts, the tool's warnings and the headings of -g are passed over.
  void read_line(std::string_view line, std::size_t number) {
    line_ = number;
    if (line.starts_with("vendid=")) record_.reset();
    if (!read_port(LineCursor(line)) && !read_record(LineCursor(line)))
      read_report_row(LineCursor(line));
  }

  std::optional<ClusterMap> finish() {
    if (devices_.empty()) return std::nullopt;
    name_switches();
    std::size_t one_ended = 0;
    for (const auto& [near, cable] : cables_) {
      if (!cable.is_listed && !is_sharp(near) && !is_sharp(cable.far)) ++one_ended;
      if (near < cable.far && !is_sharp(near) && !is_sharp(cable.far)) add_cable(near, cable);
    }
    if (map_.switches.empty()) throw InputError(name_ + ": the file has no switch");
    if (map_.hosts.empty()) {
      throw InputError(fmt::format("{}: none of its {} adapters is named after its host", name_,
                                   map_.other_ports.size()),
                       "run rdma-ndd on the hosts, and take the dump again");
    }
    join_spellings();
    if (unnamed_ > 0) {
      map_.warnings.push_back(
          {"hosts-left-out",
           fmt::format("{} of the adapters are named after no host, and carry nothing; run "
                       "rdma-ndd on their hosts, and take the dump again",
                       grouped(unnamed_))});
    }
    if (one_ended > 0) {
      map_.warnings.push_back(
          {"incomplete-file",
           fmt::format(
               "{} of the cables stand in the file at only one end; they are used, but if it "
               "was cut short or edited, others may be lost",
               grouped(one_ended))});
    }
    return std::move(map_);
  }

 private:
  struct Device {
    std::string id;  ///< "S-", "H-" or "R-", and the GUID
    std::string_view description;
    std::size_t line = 0;     ///< That first names it
    bool is_listed = false;   ///< It has lines of its own
    std::uint32_t index = 0;  ///< Of a switch, in the map

    [[nodiscard]] bool is_switch() const { return id.starts_with("S-"); }
  };
  struct End {
    std::uint32_t device = 0;
    std::uint32_t port = 0;

    auto operator<=>(const End&) const = default;
  };
  /// As seen from one end.
  struct Seen {
    End far;
    std::size_t line = 0;
    std::optional<Bandwidth> rate;
    bool is_listed = false;
  };

  [[noreturn]] void fail(std::size_t line, std::string_view problem, std::string hint) const {
    throw InputError(printable(fmt::format("{}:{}: {}", name_, line, problem)), std::move(hint));
  }
  [[noreturn]] void fail_cut() const {
    fail(line_, "the line is cut short or wrapped", "save the output with `ibnetdiscover > FILE`");
  }

  std::uint32_t device(std::string id, std::string_view description, bool is_listed) {
    const auto [entry, is_new] = device_of_id_.try_emplace(id, devices_.size());
    if (is_new) devices_.push_back({std::move(id), description, line_});
    Device& found = devices_[entry->second];
    // --node-name-map renames an adapter in its switch's lines, but not in its own record.
    if (found.description.empty() || (found.is_switch() == is_listed && !description.empty()))
      found.description = description;
    found.is_listed = found.is_listed || is_listed;
    return entry->second;
  }

  /// Switch 36 "S-0002c903007b78b0" # "MF0;sw1:SX6036/U1" enhanced port 0 lid 19 lmc 0
  bool read_record(LineCursor line) {
    if (!(line.take("Switch") || line.take("Ca") || line.take("Hca") || line.take("Rt")) ||
        !line.number())
      return false;
    if (!LineCursor(line).take("\"")) return false;
    const auto id = line.quoted('"', false);
    if (!id) fail_cut();
    if (!id->starts_with("S-") && !id->starts_with("H-") && !id->starts_with("R-")) {
      fail(line_, in_quotes(*id) + " is not named by its GUID, as in a net file written for ibsim",
           "give the output of `ibnetdiscover`");
    }
    record_ = device(std::string(*id), line.quoted('"', true).value_or(""), true);
    return true;
  }

  /// [3] "H-e41d2d03005cf34c"[1](e41d2d03005cf34c) # "gpu01 HCA-1" lid 3 4xFDR
  bool read_port(LineCursor line) {
    const auto port = line.port();
    if (!port) return false;
    const auto id = line.quoted('"', false);
    const auto far_port = line.port();
    if (!id || !far_port) {
      if (!record_) return false;  // Such as a shell's "[1] Done"
      fail_cut();
    }
    if (!record_) fail(line_, "no Switch or Ca line stands above this port", "give the whole file");
    const std::uint32_t far = device(std::string(*id), line.quoted('"', true).value_or(""), false);
    std::optional<Bandwidth> rate;
    for (std::string_view word = line.word(); !word.empty() && !rate; word = line.word()) {
      rate = infiniband_rate(word.substr(0, word.find('x') + 1), word.substr(word.find('x') + 1));
    }
    connect({*record_, *port}, {far, *far_port}, rate);
    return true;
  }

  /// CA 3 1 0xe41d2d03005cf34c 4x FDR - SW 19 3 0x0002c903007b78b0 ( 'gpu01 HCA-1' - 'sw1' )
  void read_report_row(LineCursor line) {
    const auto take_end = [&]() -> std::optional<std::pair<std::string, std::uint32_t>> {
      const char* const kind = line.take("SW")   ? "S-"
                               : line.take("CA") ? "H-"
                               : line.take("RT") ? "R-"
                                                 : nullptr;
      const auto port = kind != nullptr && line.number() ? line.number() : std::nullopt;
      if (!port || !line.take("0x")) return std::nullopt;
      return std::pair(kind + std::string(line.word()), *port);
    };
    const auto near = take_end();
    if (!near) return;
    const std::string_view width = line.word();
    const std::optional<Bandwidth> rate = infiniband_rate(width, line.word());
    const bool is_cabled = line.take("-");
    const auto far = is_cabled ? take_end() : std::nullopt;
    const auto names = line.quoted('\'', true);
    if (!names) fail_cut();
    if (!is_cabled) return;
    const std::size_t joint = names->find("' - '");
    if (!far || joint == names->npos) fail_cut();
    connect({device(near->first, names->substr(0, joint), true), near->second},
            {device(far->first, names->substr(joint + 5), false), far->second}, rate);
  }

  void connect(End near, End far, std::optional<Bandwidth> rate) {
    constexpr std::uint32_t last_port = 255;
    for (const auto& [from, to] : {std::pair(near, far), std::pair(far, near)}) {
      if (from.port > last_port || from == to) {
        fail(line_, fmt::format("port {} cannot be cabled so", from.port),
             "give the file unedited");
      }
      Seen& cable = cables_.try_emplace(from, Seen{to, line_}).first->second;
      if (cable.far != to) {
        fail(line_,
             fmt::format("port {} of {} leads elsewhere on line {}", from.port,
                         in_quotes(devices_[from.device].id), cable.line),
             "give one whole dump");
      }
      if (rate) cable.rate = std::min(*rate, cable.rate.value_or(*rate));
      cable.is_listed = cable.is_listed || from == near;
    }
  }

  /// A switch's reduction engine appears as an adapter.
  [[nodiscard]] bool is_sharp(End end) const {
    const Device& at = devices_[end.device];
    return !at.is_switch() && contains(at.description, "Aggregation Node");
  }

  /// By the shortest of its chassis, its chip and its GUID that no other switch has.
  void name_switches() {
    std::map<std::string, std::size_t> uses;
    const auto names_of = [](const Device& each) {
      const auto [chassis, chip] = chassis_and_chip(each.description);
      return std::array{chassis, chassis + "@" + chip, plain_name(each.id)};
    };
    for (const Device& each : devices_) {
      if (!each.is_switch()) continue;
      if (!each.is_listed) {
        fail(each.line, "the file lists no ports of the switch " + in_quotes(each.id),
             "it is cut short or filtered, so give all of it");
      }
      for (const std::string& name : names_of(each)) ++uses[name];
    }
    for (Device& each : devices_) {
      if (!each.is_switch()) continue;
      const auto names = names_of(each);
      const std::size_t best = names[0].empty()      ? 2
                               : uses[names[0]] == 1 ? 0
                               : uses[names[1]] == 1 ? 1
                                                     : 2;
      each.index = static_cast<std::uint32_t>(map_.switch_count++);
      map_.switches.push_back(names.at(best));
    }
  }

  void add_cable(End near, const Seen& cable) {
    const std::optional<Bandwidth> rate = cable.rate ? cable.rate : unknown_rate_;
    if (!rate) {
      fail(cable.line, "the line gives no rate such as 4xHDR",
           "it is wrapped, or the tool is older than the link; fabric.link.bandwidth serves such "
           "cables");
    }
    ++map_.cable_count;
    End far = cable.far;
    if (!devices_[far.device].is_switch()) std::swap(near, far);
    const Device& from = devices_[near.device];
    const Device& to = devices_[far.device];
    if (!to.is_switch()) return;  // Two adapters, back to back
    if (from.is_switch()) {
      map_.links.push_back({from.index, to.index, *rate, near.port, far.port});
    } else if (from.id.starts_with("R-") || names_no_host(from.description)) {
      unnamed_ += from.id.starts_with("R-") ? 0 : 1;
      map_.other_ports.push_back(
          {fmt::format("{}/port{}", map_.switches[to.index], far.port), to.index, *rate});
    } else {
      add_host_port(from, near.port, {.leaf = to.index, .rate = *rate});
    }
  }

  /// The description is the host's name and then the adapter's.
  void add_host_port(const Device& adapter, std::uint32_t number, ClusterMap::Port port) {
    LineCursor words(adapter.description);
    const std::string_view host = words.word();
    for (std::string_view word = words.word(); !word.empty(); word = words.word()) {
      port.adapter += (port.adapter.empty() ? "" : "_") + plain_name(word);
    }
    if (number > 1 && !port.adapter.empty()) port.adapter += fmt::format("-p{}", number);
    const auto [entry, is_new] = host_named_.try_emplace(plain_name(host), map_.hosts.size(), host);
    if (is_new) map_.hosts.push_back({entry->first});
    if (entry->second.second != host) {
      fail(adapter.line,
           fmt::format("the hosts {} and {} differ only in signs that a name cannot hold",
                       in_quotes(host), in_quotes(entry->second.second)),
           "use ASCII letters, digits, '-', '_' and '.'");
    }
    map_.hosts[entry->second.first].ports.push_back(std::move(port));
  }

  /// "GPU03.example.com" is "gpu03", unless each has an adapter of one name.
  void join_spellings() {
    std::map<std::string, ClusterMap::Host*> firsts;  // By lower case
    std::ranges::sort(map_.hosts, {},
                      [](auto& host) { return std::pair(host.name.size(), host.name); });
    for (ClusterMap::Host& host : map_.hosts) {
      const std::string name = lower_case(host.name);
      auto same = firsts.find(name.substr(0, name.find('.')));
      if (same == firsts.end()) same = firsts.try_emplace(name, &host).first;
      std::vector<ClusterMap::Port>& ports = same->second->ports;
      const auto adapter = &ClusterMap::Port::adapter;
      if (std::ranges::find_first_of(ports, host.ports, {}, adapter, adapter) != ports.end())
        continue;
      ports.insert(ports.end(), host.ports.begin(), host.ports.end());
      host.ports.clear();
    }
    std::erase_if(map_.hosts, [](const ClusterMap::Host& host) { return host.ports.empty(); });
  }

  const std::string& name_;
  std::optional<Bandwidth> unknown_rate_;
  std::size_t line_ = 0;
  std::size_t unnamed_ = 0;              ///< Adapters
  std::optional<std::uint32_t> record_;  ///< The device whose ports are being listed
  std::vector<Device> devices_;
  std::unordered_map<std::string, std::uint32_t> device_of_id_;
  std::map<End, Seen> cables_;  ///< Each from both ends
  /// Its index, and its name as written.
  std::map<std::string, std::pair<std::size_t, std::string_view>> host_named_;
  ClusterMap map_;
};

}  // namespace

std::optional<ClusterMap> parse_ibnetdiscover(std::string_view text, const std::string& name,
                                              std::optional<Bandwidth> unknown_rate) {
  IbnetdiscoverReader reader(name, unknown_rate);
  for_each_line(text,
                [&](std::string_view line, std::size_t number) { reader.read_line(line, number); });
  return reader.finish();
}

}  // namespace fabricsim

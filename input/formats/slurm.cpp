#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "core/format.hpp"
#include "core/host_list.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "fabrics/hosts.hpp"
#include "input/formats/clusters.hpp"

// Follows Slurm's topology.conf(5) and topology.yaml(5).
namespace fabricsim {
namespace {

/// A switch or a block, as written.
struct SlurmEntry {
  std::string place;  ///< "file:line: ", to stand before a problem
  std::string name;
  std::string hosts;
  std::string children;
};

class TreeReader {
 public:
  TreeReader(std::vector<SlurmEntry> entries, bool of_blocks)
      : entries_(std::move(entries)), places_(entries_.size()), tree_{.of_blocks = of_blocks} {}

  /// `whole` is the place of them all.
  SchedulingTree read(const std::string& whole) {
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      const SlurmEntry& entry = entries_[index];
      if (entry.name.empty() || contains(entry.name, '='))
        fail(entry, in_quotes(entry.name) + " is no name");
      if (!entry_named_.emplace(plain_name(entry.name), index).second) {
        fail(entry, in_quotes(entry.name) + " is defined twice");
      }
    }
    for (std::size_t index = 0; index < entries_.size(); ++index) add(index, 0);
    if (hosts_.empty()) throw InputError(whole + "the topology lists no nodes");
    return std::move(tree_);
  }

 private:
  [[noreturn]] static void fail(const SlurmEntry& entry, const std::string& problem) {
    throw InputError(printable(entry.place + problem));
  }

  /// In order, and each once.
  std::vector<std::string> names_in(const SlurmEntry& entry, const std::string& list) {
    // `scontrol` repeats each host at every level.
    constexpr std::size_t most_names = 8 * most_hosts;
    std::vector<std::string> names;
    try {
      if (list != "(null)") names = mapped(expand_host_list(list), plain_name);
    } catch (const InputError& error) {
      fail(entry, error.what());
    }
    names_read_ += names.size();
    if (names_read_ > most_names)
      fail(entry, "the lists are over the limit of " + grouped(most_names) + " names");
    std::set<std::string> seen;
    std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
    return names;
  }

  /// Adds an entry after its children, and returns its index in the tree.
  std::uint32_t add(std::size_t index, std::size_t depth) {
    constexpr std::size_t most_levels = 32;
    if (places_[index]) return *places_[index];
    const SlurmEntry& entry = entries_[index];
    if (depth == most_levels) {
      fail(entry, fmt::format("{} lies below itself, or over {} levels down", in_quotes(entry.name),
                              most_levels));
    }
    SchedulingTree::Switch added{plain_name(entry.name), names_in(entry, entry.hosts)};
    for (const std::string& child : names_in(entry, entry.children)) {
      if (!entry_named_.contains(child)) {
        fail(entry, "the switch " + in_quotes(child) + " is not defined; give the whole topology");
      }
      added.children.push_back(add(entry_named_[child], depth + 1));
    }
    for (const std::string& host : added.hosts) {
      if (!added.children.empty() && !hosts_.contains(host)) {
        fail(entry,
             in_quotes(host) + " is under none of its leaves; only a leaf has nodes of its own");
      }
      if (!hosts_.insert(host).second && tree_.of_blocks)
        fail(entry, in_quotes(host) + " is in two blocks");
    }
    if (hosts_.size() > most_hosts)
      fail(entry, "the nodes are over the limit of " + grouped(most_hosts));
    if (!added.children.empty()) added.hosts.clear();
    tree_.switches.push_back(std::move(added));
    return places_[index].emplace(tree_.switches.size() - 1);
  }

  std::vector<SlurmEntry> entries_;
  std::vector<std::optional<std::uint32_t>> places_;  ///< By entry: its index in the tree
  std::map<std::string, std::size_t> entry_named_;
  std::set<std::string> hosts_;
  std::size_t names_read_ = 0;
  SchedulingTree tree_;
};

/// The words of a line, with "Key = value" closed up and a quoted value kept whole.
std::vector<std::string> conf_words(std::string_view line) {
  std::vector<std::string> words;
  bool quoted = false;
  bool apart = true;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (letter == '"') {
      quoted = !quoted;
    } else if (!quoted && (letter == ' ' || letter == '\t')) {
      apart = true;
    } else {
      // An empty value is followed by the next key.
      const std::string_view word = line.substr(at, apart ? line.find_first_of(" \t", at) - at : 0);
      const bool is_value = !words.empty() && words.back().ends_with('=') && !contains(word, '=');
      if (words.empty() || (apart && letter != '=' && !is_value)) words.emplace_back();
      words.back() += letter;
      apart = false;
    }
  }
  return words;
}

class SlurmConfReader {
 public:
  explicit SlurmConfReader(const std::string& name) : name_(name) {}

  void read_line(std::string_view line, std::size_t number) {
    if (pending_.empty()) place_ = fmt::format("{}:{}: ", name_, number);
    line = line.substr(0, line.find('#'));
    pending_ += line.substr(0, line.find_last_not_of(" \t") + 1);
    if (pending_.ends_with('\\')) return pending_.pop_back();
    read_entry(conf_words(std::exchange(pending_, "")));
  }

  std::optional<SchedulingTree> finish() {
    read_entry(conf_words(pending_));
    if (kind_.empty()) return std::nullopt;
    if (!stray_.empty()) throw InputError(printable(stray_));
    return TreeReader(std::move(entries_), kind_ == "blockname").read(name_ + ": ");
  }

 private:
  void read_entry(const std::vector<std::string>& words) {
    if (words.empty()) return;
    const auto key_of = [](const std::string& word) {
      return lower_case(word.substr(0, word.find('=')));
    };
    const std::string kind = key_of(words[0]);
    if (kind == "ringname")
      fail("a ring of Slurm's gives no network to simulate; use a tree or blocks");
    if (kind == "include")
      fail("Include is not followed; give what `scontrol show topology` prints");
    if (kind == "blocksizes" || kind == "aggregatedblock") return;
    if (kind != "switchname" && kind != "blockname") return note_stray(words);
    if (!kind_.empty() && kind != kind_) fail("switches and blocks are mixed; keep one of the two");
    kind_ = kind;
    SlurmEntry& entry = entries_.emplace_back(SlurmEntry{place_});
    std::set<std::string> seen;
    for (const std::string& word : words) {
      const std::string key = key_of(word);
      std::string unused;
      const bool is_unused =
          key == "linkspeed" || key == "level" || key == "blockindex" || key == "blocksize";
      const bool has_children = key == "switches" && kind == "switchname";
      if (!contains(word, '=') || !(key == kind || key == "nodes" || has_children || is_unused) ||
          !seen.insert(key).second) {
        fail("found " + in_quotes(word) +
             "; give Nodes= or Switches= once, and a list without spaces");
      }
      (key == kind    ? entry.name
       : is_unused    ? unused
       : has_children ? entry.children
                      : entry.hosts) = word.substr(key.size() + 1);
    }
  }

  /// Banners and prompts are passed over, but not what looks like a piece of an entry.
  void note_stray(const std::vector<std::string>& words) {
    const std::string text = lower_case(joined(words, " "));
    const bool is_list = !kind_.empty() && words.size() == 1 && has_digit(text) &&
                         text.find_first_of("@$:~=") == text.npos;
    if (stray_.empty() && (is_list || contains(text, "nodes=", "switches="))) {
      stray_ = place_ +
               "the line has no SwitchName= or BlockName= at its start; if it is wrapped, join it "
               "to the one above";
    }
  }

  [[noreturn]] void fail(const std::string& problem) const {
    throw InputError(printable(place_ + problem));
  }

  const std::string& name_;
  std::string place_;
  std::string pending_;  ///< Lines that end in a backslash
  std::string kind_;     ///< The first key of the entries, in lower case
  std::string stray_;    ///< A problem, should the file prove to be Slurm's
  std::vector<SlurmEntry> entries_;
};

Section chosen_topology(const Section& document, const std::string& wanted) {
  const std::vector<Section> all = document.items();
  for (const Section& each : all) {
    const Section is_default = each["cluster_default"];
    if (wanted.empty() ? all.size() == 1 || (is_default && is_default.boolean())
                       : each["topology"].text() == wanted) {
      return each;
    }
  }
  document.fail(fmt::format(
      "no topology is {}; set fabric.topology to one of {}",
      wanted.empty() ? "the cluster_default" : "called " + in_quotes(wanted),
      joined(all, ", ", [](const Section& each) { return in_quotes(each["topology"].text()); })));
}

}  // namespace

std::optional<SchedulingTree> parse_slurm_conf(std::string_view text, const std::string& name) {
  SlurmConfReader reader(name);
  for_each_line(text,
                [&](std::string_view line, std::size_t number) { reader.read_line(line, number); });
  return reader.finish();
}

SchedulingTree read_slurm_yaml(const Section& document, const std::string& wanted) {
  const Section topology = chosen_topology(document, wanted);
  const bool of_blocks(topology["block"]);
  if (!of_blocks && !topology["tree"]) {
    const char* const kind = topology["ring"]      ? "a ring"
                             : topology["torus3d"] ? "a torus3d"
                                                   : "flat";
    topology.fail(fmt::format(
        "{} is {}, and only a tree or blocks can be imported; set fabric.topology to another{}",
        in_quotes(topology["topology"].text("")), kind,
        topology["torus3d"] ? ", or use type: torus" : ""));
  }
  const auto list_of = [](const Section& given) {
    return given.is_list()
               ? joined(given.items(), ",", [](const Section& item) { return item.text(); })
               : given.text("");
  };
  std::vector<SlurmEntry> entries;
  for (const Section& item :
       (of_blocks ? topology["block"]["blocks"] : topology["tree"]["switches"]).items()) {
    of_blocks ? item.allow({"block", "nodes"}) : item.allow({"switch", "children", "nodes"});
    entries.push_back({item.message(""), item[of_blocks ? "block" : "switch"].text(),
                       list_of(item["nodes"]), list_of(item["children"])});
  }
  return TreeReader(std::move(entries), of_blocks).read(topology.message(""));
}

}  // namespace fabricsim

#include <algorithm>
#include <regex>

#include <fmt/core.h>

#include "core/host_list.hpp"
#include "core/lists.hpp"
#include "input/formats/clusters.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace fabricsim {
namespace {

// Two chips of one chassis, a host with a dual-port adapter, an adapter with no host's name, a
// router, a SHARP engine and a loop.
const std::string ib_records = R"(
vendid=0x2c9
Switch	41 "S-01"		# "MF0;big:MCS8500/L01/U1" enhanced port 0 lid 65535 lmc 0
[1]	"H-0a"[1](a) 		# "n1 mlx5_0 " lid 9 4xNDR
[2]	"H-0a"[2](b) 		# "n1 mlx5_0 " lid 9 1xQDR s=4 w=1 v=4
[3]	"H-0c"[1](c) 		# "MT4129 ConnectX7   Mellanox Technologies" lid 9 4xEDR
[4]	"R-0d"[1](d) 		# "gateway" lid 9 4xEDR
[5][ext 2]	"S-02"[7][ext 1]		# "MF0;big:MCS8500/S01/U1" lid 19 12xFDR10
[41]	"H-0e"[1](e) 		# "Mellanox Technologies Aggregation Node" lid 14 4xHDR

Switch	36 "S-02"		# "MF0;big:MCS8500/S01/U1" base port 0 lid 19 lmc 0
[7]	"S-01"[5]		# "MF0;big:MCS8500/L01/U1" lid 13 12xFDR10
[8]	"S-02"[9]		# "MF0;big:MCS8500/S01/U1" lid 19 2xXDR
[9]	"S-02"[8]		# "MF0;big:MCS8500/S01/U1" lid 19 2xXDR

Ca	2 "H-0a"		# "n1 mlx5_0 "
[1](a) 	"S-01"[1]		# lid 9 lmc 0 "MF0;big:MCS8500/L01/U1" lid 13 4xNDR
[2](b) 	"S-01"[2]		# lid 9 lmc 0 "MF0;big:MCS8500/L01/U1" lid 13 1xQDR
Ca	1 "H-0c"		# "MT4129 ConnectX7   Mellanox Technologies"
[1](c) 	"S-01"[3]		# lid 9 lmc 0 "MF0;big:MCS8500/L01/U1" lid 13 4xEDR
Rt	1 "R-0d"		# "gateway"
[1](d) 	"S-01"[4]		# lid 9 lmc 0 "MF0;big:MCS8500/L01/U1" lid 13 4xEDR
)";

// The switches' rows of the same fabric under -p.
const std::string ib_report = R"(
SW     1 41 0x01 4x HDR - CA     9  1 0x0e ( 'MF0;big:MCS8500/L01/U1' - 'Mellanox Technologies Aggregation Node' )
SW     1  6 0x01 4x ???                                    'MF0;big:MCS8500/L01/U1'
SW     1  5 0x01 12x FDR10 - SW     2  7 0x02 ( 'MF0;big:MCS8500/L01/U1' - 'MF0;big:MCS8500/S01/U1' )
SW     1  1 0x01 4x NDR - CA     9  1 0x0a ( 'MF0;big:MCS8500/L01/U1' - 'n1 mlx5_0 ' )
SW     1  2 0x01 1x QDR - CA     9  2 0x0b ( 'MF0;big:MCS8500/L01/U1' - 'n1 mlx5_0 ' )
SW     1  3 0x01 4x EDR - CA     9  1 0x0c ( 'MF0;big:MCS8500/L01/U1' - 'localhost.localdomain HCA-1' )
SW     1  4 0x01 4x EDR - RT     9  1 0x0d ( 'MF0;big:MCS8500/L01/U1' - 'gateway' )
SW     2  8 0x02 2x XDR - SW     2  9 0x02 ( 'MF0;big:MCS8500/S01/U1' - 'MF0;big:MCS8500/S01/U1' )
)";

std::string rewritten(const std::string& text, const char* pattern, const char* with) {
  return std::regex_replace(text, std::regex(pattern), with);
}

ClusterMap ib_map(const std::string& text, std::optional<Bandwidth> unknown_rate = {}) {
  return parse_ibnetdiscover(text, "f", unknown_rate).value();
}

std::string map_text(const ClusterMap& map) {
  std::string text = fmt::format("{} switches, {} cables, {} others;", map.switch_count,
                                 map.cable_count, map.other_ports.size());
  for (const auto& [host, ports] : map.hosts) {
    for (const auto& port : ports)
      text += fmt::format(" {}/{} {:g}", host, port.adapter, port.rate / 1_Gbps);
  }
  for (const auto& link : map.links)
    text += fmt::format(" {} {:g}", map.name_of(link), link.rate / 1_Gbps);
  return text;
}

std::string tree_text(const SchedulingTree& tree) {
  return joined(tree.switches, " ", [&](const SchedulingTree::Switch& each) {
    return each.name + ":" + joined(each.hosts, ",") +
           joined(each.children, "+",
                  [&](std::uint32_t child) { return tree.switches[child].name; });
  });
}

std::string conf_text(const std::string& text) {
  return tree_text(parse_slurm_conf(text, "f").value());
}

}  // namespace

TEST_CASE("a host list keeps its padding and order, and its brackets multiply") {
  const auto names = [](std::string_view list) { return joined(expand_host_list(list), " "); };
  CHECK(names("b[098-100,7],a n[9-10]") == "b098 b099 b100 b7 a n9 n10");
  CHECK(names("r[1-2]-n[01-02]x") == "r1-n01x r1-n02x r2-n01x r2-n02x");
  CHECK_THROWS_WITH(names("a[1-"), mentions("unpaired bracket"));
  CHECK_THROWS_WITH(names("a[3-1]"), mentions("backwards"));
  CHECK_THROWS_WITH(names("a[1,]"), mentions("needs numbers"));
  CHECK_THROWS_WITH(names("a[1-999]b[1-999]"), mentions("over the limit of 262,144"));
  std::vector<std::string> sorted{"n10", "n9a", "m", "n09", "n9"};
  std::ranges::sort(sorted, natural_less);
  CHECK(joined(sorted, " ") == "m n09 n9 n9a n10");
}

TEST_CASE("ibnetdiscover's forms give one map, however they were saved") {
  const std::string text =
      GENERATE(as<std::string>(), ib_records, ib_report, rewritten(ib_records, "\t", "        "),
               "=~=~= PuTTY log\r\r\n[root@ufm ~]# ibnetdiscover\r\n" +
                   rewritten(rewritten(ib_records, "\t", ""), "\n", "\r\n") + "ufm (config) # ",
               // As with --node-name-map, which leaves an adapter's own record as it was.
               rewritten(ib_records, "(Ca.*# )\"n1 mlx5_0 \"", "$1\"localhost HCA-1\""),
               ib_records + ib_records);
  CAPTURE(text);
  // Lanes times the data rate of one: 4 x 100, 1 x 8, 12 x 10 and 2 x 200.
  CHECK(map_text(ib_map(text)) ==
        "2 switches, 6 cables, 2 others; n1/mlx5_0 400 n1/mlx5_0-p2 8 big@L01.U1/port5 120 "
        "big@S01.U1/port8 400");
  CHECK(joined(ib_map(text).warnings, " ", &Warning::code) ==
        (text == ib_report ? "hosts-left-out incomplete-file" : "hosts-left-out"));
}

TEST_CASE("a cluster's file may be gzipped, coloured or pasted") {
  CHECK(cluster_text("\xEF\xBB\xBF\x1b[01;31ma\x1b[m\u00a0b", "f") == "a b");
  const Scratch scratch;
  const auto packed = [&](const std::string& text) {
    return run_program({"gzip", "-1c", scratch.write("f", text)}).out;
  };
  const std::string small = packed(ib_records);
  CHECK(cluster_text(small + small, "f") == ib_records + ib_records);
  CHECK_THROWS_WITH(cluster_text(small.substr(0, 99), "f"), mentions("damaged or cut short"));
  const std::string mebibyte = packed(std::string(1 << 20, ' '));
  CHECK_THROWS_WITH(cluster_text(joined(std::vector(65, mebibyte), ""), "f"),
                    mentions("expands to over the limit of 64 MiB"));
}

TEST_CASE("a damaged dump is refused with its cause") {
  CHECK_THROWS_WITH(ib_map(ib_records.substr(0, ib_records.find("Switch\t36"))),
                    mentions("f:8: the file lists no ports of the switch \"S-02\""));
  CHECK_THROWS_WITH(ib_map(ib_report.substr(0, ib_report.size() - 60)),
                    mentions("f:9: the line is cut short"));
  CHECK_THROWS_WITH(ib_map(rewritten(ib_records, "\"S-01\"\\[5\\]", "\"S-01\"[4]")),
                    mentions("leads elsewhere"));
  CHECK_THROWS_WITH(ib_map(rewritten(ib_records, "n1 ", "ubuntu ")),
                    mentions("named after its host"));
  const std::string old_tool = rewritten(ib_records, "4xNDR", "4x???");
  CHECK_THROWS_WITH(ib_map(old_tool), mentions("f:4: the line gives no rate"));
  CHECK(ib_map(old_tool, 800_Gbps).hosts.at(0).ports.at(0).rate == near(800_Gbps));
  CHECK_FALSE(parse_ibnetdiscover("SwitchName=s Nodes=n", "f", {}));
}

TEST_CASE("names from a dump are mere text, and repeated ones give way to GUIDs") {
  const ClusterMap map =
      ib_map(rewritten(rewritten(ib_records, "MF0;[^\"]*", "Quantum"), "n1 ", "=<b>$$(x)/&\" "));
  CHECK(joined(map.switches, " ") == "S-01 S-02");
  CHECK(map.hosts.at(0).name == "__b___x____");
}

TEST_CASE("Slurm's three forms give one tree") {
  const std::string tree = "s1:n1,n2 s2:n2,n3 top:s1+s2";
  CHECK(conf_text("switchname = top  SWITCHES=\"s[1-2]\" # all\r\nSwitchName=s1 Nodes=n1,\\\n  n2\n"
                  "#SwitchName=s9\nSwitchName=s2 Nodes=n[2-3,3] LinkSpeed=200") == tree);
  CHECK(conf_text("$ scontrol show topology\nSwitchName=s1 Level=0 LinkSpeed=1 Nodes=n[1-2]\n"
                  "SwitchName=s2 Level=0 LinkSpeed=1 Nodes=n[2-3]\n"
                  "SwitchName=top Level=1 LinkSpeed=1 Nodes=n[1-3] Switches=s[1-2]\n") == tree);
  const Section yaml = parse_section(R"(
- {topology: a, flat: true}
- topology: b
  cluster_default: true
  tree: {switches: [{switch: top, children: "s[1-2]"}, {switch: s1, nodes: "n[1-2]"}, {switch: s2, nodes: "n2,n3"}]}
- {topology: c, cluster_default: true, block: {block_sizes: [2], blocks: [{block: b1, nodes: "n[1-2]"}, {block: b2}]}}
)");
  CHECK(tree_text(read_slurm_yaml(yaml, "")) == tree);
  CHECK(tree_text(read_slurm_yaml(yaml, "c")) == "b1:n1,n2 b2:");
  CHECK(conf_text("BlockName=b1 BlockIndex=0 Nodes=n[1-2] BlockSize=2\nBlockName=b2\nBlockSizes=2\n"
                  "AggregatedBlock=b1,b2 Nodes=n[1-2]") == "b1:n1,n2 b2:");
  CHECK_THROWS_WITH(read_slurm_yaml(yaml, "a"), mentions("\"a\" is flat"));
  CHECK_THROWS_WITH(read_slurm_yaml(yaml, "d"), mentions("no topology is called \"d\""));
}

TEST_CASE("a topology.conf that would lose nodes is refused with its cause") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"SwitchName=t Switches=s1", "f:1: the switch \"s1\" is not defined"},
      {"SwitchName=t Switches=t", "lies below itself"},
      {"SwitchName=s Nodes=a\nSwitchName=s Nodes=b", "f:2: \"s\" is defined twice"},
      {"SwitchName=s Nodes=a\nSwitchName=t Switches=s Nodes=b", "under none of its leaves"},
      {"SwitchName=s Nodes=a1, a2", "found \"a2\""},
      {"SwitchName=s Node=a1", "found \"Node=a1\""},
      {"SwitchName=s Nodes=a1,\na2,a3", "f:2: the line has no SwitchName="},
      {"SwitchNam=r Nodes=b\nSwitchName=s Nodes=a", "f:1: the line has no SwitchName="},
      {"BlockName=s Nodes=a\nBlockName=t Nodes=a", "in two blocks"},
      {"RingName=r Nodes=a", "a ring"},
      {"Include more.conf", "Include is not followed"},
  }));
  CHECK_THROWS_WITH(conf_text(text), mentions(cause));
}

}  // namespace fabricsim

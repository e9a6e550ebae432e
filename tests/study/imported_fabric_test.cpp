#include <fmt/core.h>

#include "core/lists.hpp"
#include "study/analysis/inspection.hpp"
#include "tests/study/workload_runs.hpp"
#include "tests/support/program.hpp"

namespace fabricsim {
namespace {

using workload_runs::Settings;

/// Rows of `ibnetdiscover -p`. A name with a space is an adapter's.
class PortReport {
 public:
  PortReport& cable(const std::string& a, const std::string& b, const char* rate = "4x NDR") {
    const std::string near = end(a);
    const std::string far = end(b);
    text += fmt::format("{} {} - {} ( '{}' - '{}' )\n", near, rate, far, a, b);
    text += fmt::format("{} {} - {} ( '{}' - '{}' )\n", far, rate, near, b, a);
    return *this;
  }

  std::string text;

 private:
  std::string end(const std::string& name) {
    return fmt::format("{} 1 {} 0x{:x}", name.find(' ') == name.npos ? "SW" : "CA", ++ports_[name],
                       std::hash<std::string>()(name));
  }

  std::map<std::string, int> ports_;
};

/// Hosts n1 to n6, three to a segment, on two rails under two spines. n2 names its adapters
/// otherwise, and against the order of the rails.
PortReport two_rails() {
  PortReport dump;
  for (int host = 0; host < 6; ++host) {
    for (int rail = 0; rail < 2; ++rail) {
      dump.cable(host == 1 ? fmt::format("n2 HCA-{}", 2 - rail)
                           : fmt::format("n{} mlx5_{}", host + 1, 9 + rail),
                 fmt::format("l{}", host / 3 * 2 + rail));
    }
  }
  for (int link = 0; link < 8; ++link)
    dump.cable(fmt::format("l{}", link / 2), fmt::format("s{}", link % 2));
  return dump;
}

class ImportedScene {
 public:
  explicit ImportedScene(const std::string& file, const std::string& keys = "")
      : yaml_(
            "node: {gpus: 2, scale_up: {bandwidth: 450GB/s}}\n"
            "workload: {collective: alltoall, size: 12MB}\n"
            "fabric: {type: graph, from: " +
            scratch_.write("f", file) + keys + "}") {}

  [[nodiscard]] Duration time(const Settings& settings) const {
    return workload_runs::time_of(yaml_, settings);
  }
  [[nodiscard]] Result result(const Settings& settings) const {
    return workload_runs::result_of(yaml_, settings);
  }
  [[nodiscard]] Inspection inspection(const Settings& settings = {},
                                      const InspectRequest& request = {}) const {
    return inspect_study(Study::parse(yaml_, "test.yaml", settings), request).at(0);
  }
  /// From the first GPU of one host to that of the next.
  [[nodiscard]] std::string path(const std::string& hosts, Settings settings = {}) const {
    settings.insert(settings.end(), {"workload.placement=" + hosts, "workload.gpus_per_node=1"});
    const TracedPath path = inspection(settings, {.path = {"0", "1"}}).path.value();
    return path.reachable ? joined(path.flows.at(0).links, " ", &TracedPath::Link::name) : "none";
  }

 private:
  Scratch scratch_;
  std::string yaml_;
};

/// Each of two hosts sends 1 GB to the other.
Settings exchange_between(const std::string& hosts, Settings more = {}) {
  more.insert(
      more.begin(),
      "workload={collective: sendrecv, size: 1GB, gpus_per_node: 1, placement: '" + hosts + "'}");
  return more;
}

const std::string slurm_tree =
    "SwitchName=a Nodes=n[1,3]\nSwitchName=b Nodes=n[2,4]\nSwitchName=t Switches=a,b";
const std::string slurm_keys = ", link: {bandwidth: 400Gbps}, rails: 2, oversubscription: 4";

}  // namespace

TEST_CASE("an imported Clos takes as long as the one that is built") {
  const std::string workload =
      GENERATE("{collective: alltoall, size: 12MB}",
               "{collective: allreduce, algorithm: hierarchical, size: 12MB}",
               "{collective: allreduce, algorithm: auto, size: 12MB}");
  const Settings settings{"workload=" + workload, "fabric.routing=spray",
                          GENERATE("fabric.pxn=false", "fabric.pxn=true")};
  CAPTURE(settings);
  const ImportedScene scene(two_rails().text);
  CHECK(
      scene.time(settings) ==
      near(workload_runs::time_of("node: {gpus: 2, scale_up: {bandwidth: 450GB/s}}\nfabric: {type: "
                                  "rail-optimized, nodes: 6, ports: [{down: 3, up: 2}, {down: 4}]}",
                                  settings),
           1e-6));
}

TEST_CASE("rails come from the cabling where names differ") {
  const ImportedScene scene(two_rails().cable("login mlx5_0", "l0").text);
  CHECK(scene.path("n[1-2]") == "n1/mlx5_9:out n2/HCA-2:in");
  CHECK(scene.path("N2.example.org,n1", {"fabric.adapters=[mlx5_10, mlx5_9]"}) ==
        "n2/HCA-1:out n1/mlx5_10:in");
  const Inspection found = scene.inspection();
  CHECK(found.inventory.rails == 2);
  CHECK(found.inventory.nodes == 6);
  CHECK(found.survey.value().hosts == 7);
  CHECK(found.survey.value().cables == 12 + 8 + 1);
  CHECK_THROWS_WITH(scene.path("n1,login"), mentions("login is not simulated, since it has 1 of"));
  CHECK_THROWS_WITH(scene.path("n[1-2,1]"), mentions("n1 is listed twice"));
  CHECK_THROWS_WITH(scene.inspection({"node.gpus=4"}), mentions("set node.nics.count: 2"));
  CHECK_THROWS_WITH(scene.result({"node=null"}), mentions("describes no GPUs"));
}

TEST_CASE("faults in the cabling are found, cost what they should, and can be repaired") {
  CHECK(ImportedScene(two_rails().text).inspection().survey.value().faults.empty());
  PortReport dump = two_rails();
  dump.cable("n7 mlx5_9", "l3").cable("n7 mlx5_10", "l2");
  dump.cable("n8 mlx5_9", "l0", "1x NDR").cable("n8 mlx5_10", "l1");
  for (const char* leaf : {"l0", "l1", "l2"}) dump.cable(leaf, "s1");
  const ImportedScene scene(dump.text);
  CHECK(joined(scene.inspection().survey.value().faults, "; ",
               [](const CablingFault& fault) {
                 return fmt::format("{} {} {:g}", fault.kind, fault.part, fault.lost / 1_Gbps);
               }) ==
        "miswired-rail n7/mlx5_9 400; miswired-rail n7/mlx5_10 400; slow-cable n8/mlx5_9 300; "
        "missing-cable l3 400");
  CHECK(scene.time(exchange_between("n1,n8")) == near(2 * 500_ns + 1e9 * 1_B / 100_Gbps));
  CHECK(scene.time(exchange_between("n4,n7")) == near(4 * 500_ns + 1e9 * 1_B / 400_Gbps));
  for (const char* hosts : {"n1,n8", "n4,n7"}) {
    CHECK(scene.time(exchange_between(hosts, {"fabric.repaired=true"})) ==
          near(workload_runs::hop(1e9 * 1_B)));
  }
  CHECK(scene.inspection({"fabric.repaired=true"}).inventory.links() == 16 + 4 * 3);
}

TEST_CASE("a leaf that has lost most of its uplinks is found, unless it has few hosts") {
  PortReport dump;
  for (int host = 0; host < 7; ++host)
    dump.cable(fmt::format("n{} x", host), fmt::format("l{}", host / 2));
  for (int spine = 0; spine < 8; ++spine) {
    for (int leaf = 0; leaf < (spine == 0 ? 4 : 2); ++leaf)
      dump.cable(fmt::format("l{}", leaf), fmt::format("s{}", spine));
  }
  const auto faults = ImportedScene(dump.text).inspection({"node={gpus: 1}"}).survey.value().faults;
  REQUIRE(faults.size() == 1);
  CHECK(faults[0].part == "l2");
  CHECK(faults[0].lost == 7 * 400_Gbps);
}

TEST_CASE("spraying shifts load from a slow uplink, which costs as much as a good one") {
  const auto two_leaves = [](const char* rate) {
    PortReport dump;
    dump.cable("a x", "la").cable("b x", "lb").cable("la", "s0", rate).cable("lb", "s0", "2x NDR");
    return dump.cable("la", "s1", "2x NDR").cable("lb", "s1", "2x NDR").text;
  };
  const ImportedScene slow(two_leaves("1x NDR"));
  const ImportedScene good(two_leaves("2x NDR"));
  Settings settings = exchange_between("a,b", {"node={gpus: 1}", "fabric.routing=spray"});
  CHECK(slow.inspection(settings).inventory.cost_usd ==
        good.inspection(settings).inventory.cost_usd);
  const Duration expected = 4 * 500_ns + 1e9 * 1_B / (100_Gbps + 200_Gbps);
  CHECK(slow.time(settings) == near(expected));
  settings.emplace_back("failures=[{link: la/s0, bandwidth: 50%}]");
  CHECK(good.time(settings) == near(expected));
}

TEST_CASE("a host's NICs are not those on thin leaves, however its name is spelled") {
  PortReport dump;
  dump.cable("n1 mlx5_0", "storage").cable("N1.example.org mlx5_1", "l0");
  dump.cable("10.0.0.2 mlx5_0", "storage").cable("10.0.0.2 mlx5_1", "l0").cable("ubuntu x", "s");
  const ImportedScene scene(dump.cable("storage", "s").cable("l0", "s").cable("l0", "s").text);
  CHECK(scene.path("10.0.0.2,n1", {"node={gpus: 1}"}) == "10.0.0.2/mlx5_1:out n1/mlx5_1:in");
  CHECK(scene.path("10.0.0.2,n1", {"node={gpus: 1}", "failures=[{node: 10.0.0.2}]"}) == "none");
  CHECK_THAT(scene.inspection({"node={gpus: 1}"}).warnings.at(0).message,
             mentions("1 of the adapters are named after no host"));
  CHECK_THROWS_WITH(ImportedScene("Switch 8 \"Switch1\"\n[1] \"Hca1\"[1]").inspection(),
                    mentions("written for ibsim"));
}

TEST_CASE("Slurm's leaves have the same uplinks, however many hosts and parents they have") {
  const std::string leaves = "SwitchName=a Nodes=n[1-4]\nSwitchName=b Nodes=n5\n";
  const ImportedScene one(leaves + "SwitchName=t Switches=a,b", slurm_keys);
  const ImportedScene two(leaves + "SwitchName=t Switches=a,b\nSwitchName=u Switches=a,b",
                          slurm_keys);
  for (const ImportedScene* scene : {&one, &two}) {
    CHECK(scene->time(exchange_between("n[4-5]")) == near(4 * 500_ns + 1e9 * 1_B / 400_Gbps));
    CHECK(scene->inspection().inventory.links() == 5 * 2 + 2 * 2);
  }
}

TEST_CASE("failures take the file's names") {
  const ImportedScene scene(two_rails().text);
  CHECK(scene.path("n[1,4]", {"failures=[{link: l0/port4}]"}) ==
        "n1/mlx5_9:out l0/port5:out l2/port5:in n4/mlx5_9:in");
  for (const char* failure : {"{switch: 's[0-1]'}", "{link: 'l0/s[0-1]'}", "{node: 'n[3-4]'}",
                              "{link: n4/nic0}", "{link: n*/mlx5_9}"}) {
    CAPTURE(failure);
    CHECK(scene.path("n[1,4]", {fmt::format("failures=[{}]", failure)}) == "none");
  }
  CHECK(scene.path("n[1,4]", {"failures=[{node: 'n[2-3]'}, {link: n4/mlx5_10}]"}) != "none");
  CHECK_THROWS_WITH(workload_runs::result_of(workload_runs::swing_torus, {"failures=[{node: n1}]"}),
                    mentions("only a fabric read with fabric.from"));
}

TEST_CASE("a path passes through no leaf while another is left") {
  PortReport dump;
  for (const std::string at : {"a", "b", "c"}) dump.cable(at + " x", "l" + at);
  dump.cable("la", "s1").cable("lb", "s1").cable("lb", "s2").cable("lc", "s2");
  const ImportedScene scene(dump.cable("s1", "core").cable("s2", "core").text);
  const Settings settings{"node={gpus: 1}", "fabric.routing=spray"};
  CHECK_THAT(scene.path("a,c", settings), !mentions("lb/"));
  CHECK_THAT(scene.path("a,c", {settings[0], "failures=[{switch: core}]"}), mentions("lb/"));
}

TEST_CASE("Slurm's tree gets its rates, rails and oversubscription from the user") {
  CHECK_THROWS_WITH(ImportedScene(slurm_tree).inspection(),
                    mentions("gives no rates, rails or oversubscription"));
  const ImportedScene scene(slurm_tree, slurm_keys);
  CHECK(scene.inspection().survey.value().switches == 3);
  CHECK(scene.inspection().survey.value().cables == 4 + 2);
  CHECK(scene.time(exchange_between("n[1,3]")) == near(workload_runs::hop(1e9 * 1_B)));
  // A rail's leaf has two NICs below it, and a quarter of their rate above.
  CHECK(scene.time(exchange_between("n[1-2]")) == near(4 * 500_ns + 1e9 * 1_B / 200_Gbps));
  CHECK(scene.path("packed") == "n1/nic0:out n3/nic0:in");
  CHECK(scene.path("leaf", {"workload.ranks=2", "fabric.hosts=n[1-4]"}) ==
        "n1/nic0:out n3/nic0:in");
  const ImportedScene twice("SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n[1-2]", slurm_keys);
  CHECK(twice.inspection().inventory.switches() == 2);
  CHECK(twice.inspection({"fabric.rails=1"}).warnings.at(0).code == "unused-adapters");
  CHECK(scene.path("n[1,3]", {"failures=[{switch: a}]"}) == "none");
  CHECK(ImportedScene("SwitchName=a Nodes=n1\nSwitchName=b Nodes=n2", slurm_keys)
            .inspection()
            .warnings.at(0)
            .code == "split-fabric");
}

TEST_CASE("a block is a rack, whose trays are the file's hosts") {
  const ImportedScene scene(
      "BlockName=a Nodes=n[1,3]\nBlockName=b Nodes=n[2,4]\nBlockName=c Nodes=n5\nBlockName=d",
      slurm_keys);
  const Settings rack{"node.gpus=4", "node.gpus_per_host=2"};
  CHECK(scene.inspection(rack).inventory.gpus == 8);
  CHECK(scene.inspection(rack).survey.value().left_out == std::vector<std::string>{"n5"});
  CHECK(scene.path("n[3,4]", rack) == "n3/nic0:out a@rail0/@root:out b@rail0/@root:in n4/nic0:in");
  CHECK(scene.path("n[3,4]", {rack[0], rack[1], "failures=[{node: n1}]"}) != "none");
  CHECK(scene.path("n[3,4]", {rack[0], rack[1], "failures=[{node: n3}]"}) == "none");
  CHECK_THROWS_WITH(ImportedScene(slurm_tree, slurm_keys).inspection(rack),
                    mentions("which hosts share a rack"));
}

}  // namespace fabricsim

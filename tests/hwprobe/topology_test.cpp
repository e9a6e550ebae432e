#include <filesystem>

#include "hwprobe/topology/index_list.hpp"
#include "hwprobe/topology/pci.hpp"
#include "hwprobe/topology/readers.hpp"
#include "hwprobe/topology/summary.hpp"
#include "tests/hwprobe/support.hpp"

namespace fabricsim {
namespace {

std::string answer_for(const std::string& text) { return to_json_text(node_from(text), {}); }

TEST_CASE("hwloc: a GPU gets its switch's EFAs, its NUMA node and its share of physical cores") {
  const NodeTopology node = node_from(capture("hwloc.xml"));
  const std::vector<GpuGroup> groups = gpu_groups(node);
  REQUIRE(groups.size() == 4);   // the VGA controller is none
  CHECK(node.nics.size() == 6);  // nor is the ENA a NIC for RDMA
  CHECK(nic_names(node, groups[0].nics) == Words{"efa_0", "efa_1"});
  CHECK(nic_names(node, groups[3].nics) == Words{"efa_4", "efa_5"});
  CHECK(nic_names(node, groups[3].nic_share) == Words{"efa_5"});
  CHECK(node.gpus[1].numa == 0);
  CHECK(node.gpus[2].numa == 1);
  CHECK(groups[1].cpus == Indices{2, 3});
  CHECK(groups[2].cpus == Indices{4, 5});
  CHECK(node.pair(0, 1).link == LinkClass::host);
  CHECK(node.pair(2, 3).link == LinkClass::pcie_switch);
  CHECK(node.pair(1, 2).link == LinkClass::socket);
  CHECK_THAT(topology_notes(node).at(0), mentions("lacks NVLink"));
  REQUIRE(node.slow_links.size() == 1);
  CHECK(node.slow_links[0].problem == "GPU 3 runs at 16 GB/s; others like it run at 32 GB/s");
}

TEST_CASE("hwloc: a GPU whose NICs have vanished does not take its neighbour's") {
  std::string text = replaced(capture("hwloc.xml"), R"(name="efa_2" osdev_type="3")",
                              R"(name="eth2" osdev_type="2")");
  text = replaced(text, R"(name="efa_3" osdev_type="3")", R"(name="eth3" osdev_type="2")");
  const NodeTopology node = node_from(replaced(text, "1d0f:efa1", "1d0f:ec20"));
  CHECK(gpu_groups(node)[1].nics.empty());
  CHECK_THAT(to_json_text(node, {}), mentions("no NIC on the PCIe switch of GPU 1;"));
}

TEST_CASE("hwloc: version 3 and comments give the same answer") {
  const std::string text = capture("hwloc.xml");
  const std::string newer = replaced(text, R"(osdev_type="3")", R"(osdev_type="48")");
  CHECK(answer_for(replaced(newer, R"(version="2.0")", R"(version="3.0")")) == answer_for(text));
  CHECK(answer_for(replaced(text, "<topology", "<!-- a\nnote --><topology")) == answer_for(text));
}

TEST_CASE("hwloc: a link matrix makes pairs direct") {
  const std::string gpu = R"(pci_busid="fa00:13:00.0")", peer = R"(pci_busid="fa00:23:00.0")";
  const std::string text = capture("hwloc.xml");
  const auto reference = [&](const std::string& bus) {
    const std::size_t at = text.find("gp_index=\"", text.find(bus)) + 10;
    return "PCIDev:" + text.substr(at, text.find('"', at) - at) + " ";
  };
  const std::string objects = reference(gpu) + reference(peer);
  const NodeTopology node = node_from(replaced(
      text, "</topology>",
      R"(<distances2hetero nbobjs="2" kind="25" name="NVLinkBandwidth"><indexes length=")" +
          std::to_string(objects.size()) + "\">" + objects +
          R"(</indexes><u64values length="16">0 50000 50000 0 </u64values></distances2hetero></topology>)"));
  CHECK(node.pair(1, 0).link == LinkClass::direct);
  CHECK(node.pair(1, 0).rate == near(50_GBps));
  CHECK(node.pair(1, 2).link == LinkClass::socket);
}

TEST_CASE("NCCL XML gives the runtime's numbers, NVSwitch links and port rates") {
  const NodeTopology node = node_from(capture("nccl.xml"));
  const std::vector<GpuGroup> groups = gpu_groups(node);
  CHECK(node.gpus.at(0).bus_id == "0000:82:00.0");
  CHECK(groups[0].cpus == Indices{32, 33});
  CHECK(nic_names(node, groups[1].nics) == Words{"mlx5_0"});
  CHECK(node.pair(0, 1).link == LinkClass::direct);
  CHECK(node.slow_links.at(0).bus_id == "0000:82:00.0");
  CHECK_THAT(node_block(node), mentions("{type: switch, bandwidth: 300GB/s}"));
  CHECK_THAT(node_block(node), mentions("{count: 2, bandwidth: 200Gbps}"));
}

TEST_CASE("nvidia-smi codes are classed, and an unknown one ranks worst and keeps its text") {
  const NodeTopology node = node_from(capture("nvidia-smi.txt"));
  CHECK(worst_pair(node, {0, 1}).link == LinkClass::direct);
  CHECK(worst_pair(node, {1, 2}).link == LinkClass::pcie_switch);
  CHECK(worst_pair(node, {0, 1, 2}).link == LinkClass::host);
  CHECK(worst_pair(node, {0, 1, 3}).link == LinkClass::socket);
  CHECK(worst_pair(node, {0, 1, 2, 3}).link == LinkClass::unknown);
  CHECK(node.pair(2, 3).raw == "C2C");
  CHECK_THROWS_WITH(worst_pair(node, {0, 4}), mentions("no GPU 4"));
  const std::vector<GpuGroup> groups = gpu_groups(node);
  CHECK(nic_names(node, groups[1].nics) == Words{"mlx5_0"});
  CHECK(nic_names(node, groups[2].nics) == Words{"mlx5_1"});
  CHECK(groups[2].nic_class == LinkClass::host);
  CHECK(groups[1].cpus == Indices{2, 3, 14, 15});
}

TEST_CASE("nvidia-smi output reads the same however it was pasted") {
  const std::string text = capture("nvidia-smi.txt");
  const auto [from, to] = GENERATE(table<std::string, std::string>({{"\n", "\r\n"},
                                                                    {"\t", "   "},
                                                                    {"\t", " | "},
                                                                    {"\t", "\xc2\xa0"},
                                                                    {"\x1b", ""},
                                                                    {"\n", "\r"},
                                                                    {"\n", "\x1b[m\n\x1b[1;32m"}}));
  CHECK(answer_for(replaced(text, from, to)) == answer_for(text));
}

TEST_CASE("pairs that a capture stops short of are unknown") {
  const std::string text = capture("nvidia-smi.txt");
  const NodeTopology node = node_from(text.substr(0, text.find("\nGPU2")));
  CHECK(node.gpus.size() == 4);
  CHECK(node.pair(1, 2).link == LinkClass::pcie_switch);
  CHECK(node.pair(2, 1).link == LinkClass::unknown);
}

TEST_CASE("rocm-smi's PCIE is classed by NUMA node") {
  const std::string text = capture("rocm-smi.txt");
  const NodeTopology node = node_from(text);
  CHECK(node.pair(0, 1).link == LinkClass::direct);
  CHECK(node.pair(0, 2).link == LinkClass::host);
  CHECK(node.pair(0, 3).link == LinkClass::socket);
  CHECK(node.pair(1, 3).link == LinkClass::unknown);
  CHECK(node_from(text.substr(0, text.find("===== Numa"))).pair(0, 2).link == LinkClass::unknown);
}

TEST_CASE("a capture that cannot be used says why") {
  const std::string smi = capture("nvidia-smi.txt");
  const auto refuses = [](const std::string& text, const std::string& cause) {
    CHECK_THROWS_WITH(node_from(text), mentions(cause));
  };
  refuses("", "found no topology");
  refuses(smi + smi, "second row");
  refuses(replaced(smi, "GPU1\tNV4\t", "GPU1\t"), "line 4: GPU1 meets itself");
  refuses(replaced(smi, "NV4\tNODE\t", "NV4\t"), "line 3: GPU0 has fewer cells");
  refuses(replaced(capture("rocm-smi.txt"), "Link Type", "Access"), "rocm-smi --showtopo");
  refuses(capture("nccl.xml").substr(0, 300), "cut short");
  refuses("<system/>", "no GPU");
  refuses(replaced(capture("hwloc.xml"), "0302 [10de", "0108 [10de"), "no GPU");
  refuses("<topology version=\"2.0\"/>", "hwloc");
  refuses(replaced(capture("hwloc.xml"), " cpuset=", " cpus="), "hwloc");
  refuses(replaced(capture("hwloc.xml"), "complete_cpuset", "other"), "lacks its complete_cpuset");
  refuses(nvlink_table(1, "") + std::string(1, '\0'), "UTF-8");
}

TEST_CASE("NVLink counts tell a switch from a mesh, since a GPU has at most 18 links") {
  CHECK_THAT(node_block(node_from(nvlink_table(8, "NV18"))),
             mentions("switch, bandwidth: 450GB/s"));
  CHECK_THAT(node_block(node_from(nvlink_table(4, "NV6"))), mentions("mesh, bandwidth: 150GB/s"));
  CHECK_THAT(node_block(node_from(capture("nvidia-smi.txt"))), mentions("groups of unequal size"));
}

TEST_CASE("a link is flagged when it trained below what both its ends can do") {
  const Scratch sys;
  std::string folder = "pci0";
  const auto add_below = [&](const std::string& id, const std::string& lanes,
                             const std::string& most) {
    folder += "/" + id;
    sys.write(folder + "/current_link_speed", "16.0 GT/s PCIe\n");
    sys.write(folder + "/max_link_speed", id == "gpu" ? "32.0 GT/s PCIe\n" : "16.0 GT/s PCIe\n");
    sys.write(folder + "/current_link_width", lanes);
    sys.write(folder + "/max_link_width", most);
  };
  add_below("root-port", "8", "16");
  add_below("upstream", "8", "16");
  add_below("downstream", "16", "16");
  add_below("gpu", "16", "16");  // a faster card in a slower slot is not at fault
  std::filesystem::create_symlink(sys.path(folder), sys.path("gpu"));
  const std::vector<SlowLink> slow =
      links_below_capability({.gpus = {NodeGpu{{"GPU 0", "gpu"}}}}, sys.path());
  REQUIRE(slow.size() == 1);
  CHECK(slow[0].problem == "the switch above GPU 0 runs at 16 GT/s x8, and can do 16 GT/s x16");
}

TEST_CASE("index lists") {
  CHECK(parse_index_list("8, 0-2") == Indices{0, 1, 2, 8});
  CHECK(index_list_text({0, 1, 2, 8}) == "0-2,8");
  for (const char* text : {"", "1,", "3-1", "-1", "1,1", "0-99999999999", "0 1"}) {
    CHECK_THROWS_WITH(parse_index_list(text), mentions("such as 0-3,8"));
  }
}

TEST_CASE("probe topology prints groups, raw codes and a block that a scenario takes") {
  const Finished smi = run_probe({}, {"topology", "--from", capture_path("nvidia-smi.txt"),
                                      "--group", "0-2", "--group", "2,3"});
  CHECK(smi.status == 0);
  CHECK_THAT(smi.out, mentions("GPUs 0-2: host") && mentions("GPUs 2-3: unknown (C2C)"));

  const Scratch scratch;
  const std::string out = run_probe({}, {"topology", "--from", capture_path("nccl.xml")}).out;
  const std::string scenario =
      out.substr(out.find("node:\n")) +
      "fabric: {type: fat-tree, nodes: 2, radix: 8, link: {bandwidth: 200Gbps}}\n"
      "workload: {collective: allreduce, algorithm: ring, size: 1MiB}\n";
  const Finished checked = run_fabricsim({"check", scratch.write("node.yaml", scenario)});
  CAPTURE(checked.err);
  CHECK(checked.status == 0);
}

TEST_CASE("on a live node, direct links come from the vendor's tool") {
  const Scratch tools;
  const std::string tool =
      tools.write("nvidia-smi", "#!/bin/sh\necho '" + nvlink_table(4, "NV6") + "'\n");
  std::filesystem::permissions(tool, std::filesystem::perms::owner_all);
  const Finished live = run_probe(
      {"HWLOC_XMLFILE=" + capture_path("hwloc.xml"), "PATH=" + tools.path()}, {"topology"});
  CHECK_THAT(live.out, mentions("GPUs 0-3: direct") && mentions("efa_0 efa_1"));
}

TEST_CASE("probe topology exits 4 on a machine with no GPU") {
  const Finished live = run_probe({"HWLOC_SYNTHETIC=core:2 pu:1"}, {"topology"});
  CHECK(live.status == 4);
  CHECK(live.out.empty());
  CHECK_THAT(live.err, mentions("no GPU"));
}

}  // namespace
}  // namespace fabricsim

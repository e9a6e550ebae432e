#include <string>

#include "input/formats/formats.hpp"
#include "input/sections/sections.hpp"
#include "tests/support/catch.hpp"

namespace fabricsim {

TEST_CASE("a list of flows reads the same however it was saved") {
  const std::string csv = GENERATE(
      "src,dst,bytes,start_us\n3,1,2048,0\n0,2,1048576,1.5\n",
      "\xef\xbb\xbfSrc;Dst;Bytes;Start us\r\n3;1;2048;\r\n0;2;1.048.576;1,5\r\n;;;\r\n",
      "# two flows\n\nbytes, start_us, dst, src\n2KiB, 0, 1, 3\n\"1,048,576\", 1500ns, 2, 0",
      ",src,dst,bytes,start_us\n0,3,1,2048.0,0.0\n1,0,2,1.048576e6,1.5\n",
      "name,src,dst,bytes,start_us\nmouse,3,1,2048,0\n,0,2,1048576,1.5\n",
      "job_id,src,dst,bytes,start_us\n7,3,1,2048,0\n# a remark\n8,0,2,1048576,1.5\n",
      "src,dst,bytes,start_us\n3,1,2048,0\n# 5,6,8,0\n0,2,1048576,1.5\n",
      "src dst bytes start_us\n3  1  2 KiB  0\n0  2  1 MiB  1.5\n");
  CAPTURE(csv);
  const std::vector<ListedFlow> flows = parse_flows(csv, "f.csv").flows;
  REQUIRE(flows.size() == 2);
  CHECK(flows[0].source.number() == 3);
  CHECK(flows[0].size == 2_KiB);
  CHECK(flows[0].start == Duration());
  CHECK(flows[1].destination.number() == 2);
  CHECK(flows[1].size == 1_MiB);
  CHECK(flows[1].start == near(1500_ns));
}

TEST_CASE("a list of flows that cannot be read is refused with its line and cause") {
  const auto read = [](const std::string& csv) { return parse_flows(csv, "f.csv"); };
  CHECK_THROWS_WITH(read("0,1,4096\n"), mentions("f.csv:1:") && mentions("src,dst,bytes"));
  CHECK_THROWS_WITH(read("src,dst,bytes,start_ms\n0,1,8,2\n"),
                    mentions("\"start_ms\" holds figures"));
  CHECK_THROWS_WITH(read("note,src,dst,bytes\na,0,1,8\n#2 job,2,1,8\n"),
                    mentions("f.csv:3:") && mentions("starts with #"));
  CHECK_THROWS_WITH(read("src,dst,bytes\n0,1,8\n#N/A,1,8\n"), mentions("starts with #"));
  CHECK_THROWS_WITH(read("src,dst\n0,1\n"), mentions("no column bytes"));
  CHECK_THROWS_WITH(read("src,dst,bytes\n"), mentions("no flows"));
  CHECK_THROWS_WITH(read("src,dst,bytes\n0,1,1,024\n"), mentions("f.csv:2: the row has 4 cells"));
  CHECK_THROWS_WITH(read("src,dst,bytes\n0,1,1.5\n"), mentions("not a whole number"));
  CHECK_THROWS_WITH(read("src,dst,bytes\n0,,8\n"), mentions("f.csv:2: dst: the cell is empty"));
  CHECK_THROWS_WITH(read("src,dst,bytes,start_us\n0,1,8,-1\n"), mentions("before the start"));
  CHECK_THROWS_WITH(read("src,dst,bytes,priority\n0,1,8,8\n"), mentions("over 7"));
}

TEST_CASE("a transport is a name or a section, and refuses keys that it would ignore") {
  const auto read = [](const std::string& transport, const std::string& more = "") {
    return read_fabric(
        parse_section("fabric: {type: fat-tree, gpus: 8, transport: " + transport + more + "}"));
  };
  CHECK(read("uec").chosen_routing() == Routing::spray);
  CHECK(read("uec", ", routing: ecmp").chosen_routing() == Routing::ecmp);
  CHECK(read("roce").chosen_routing() == Routing::ecmp);
  CHECK(read("{type: roce, window: 1MiB}").transport.value().window.size == 1_MiB);
  CHECK_THROWS_WITH(read("{mtu: 1024}"), mentions("type: missing"));
  CHECK_THROWS_WITH(read("{type: infiniband, congestion_control: dcqcn}"), mentions("roce takes"));
  CHECK_THROWS_WITH(read("{type: uec, congestion_control: none}"), mentions("uec nscc"));
  CHECK_THROWS_WITH(read("{type: roce, ecn: {min: 1kB, max: 2kB}}"), mentions("no effect"));
  CHECK_THROWS_WITH(read("{type: uec, ecn: {min: 2kB, max: 1kB}}"), mentions("below min"));
  CHECK_THROWS_WITH(read("{type: uec, window: bdp}"), mentions("NSCC sets"));
  CHECK_THROWS_WITH(read("{type: roce, mtu: 10}"), mentions("from 256 to 16384"));
}

}  // namespace fabricsim

#ifdef HAS_NET_PROBE

#include <chrono>
#include <csignal>
#include <functional>
#include <future>
#include <thread>

#include "hwprobe/results.hpp"
#include "tests/hwprobe/loopback.hpp"

namespace fabricsim {
namespace {

const Words brief_run{"--sizes",  "1,100000", "--window", "4",
                      "--budget", "1ms",      "--format", "json"};

/// Only these providers, so that no test touches a real NIC.
const Words local_providers{"FI_PROVIDER=tcp,shm,ofi_rxm"};

Words net_command(const Words& arguments, const Words& settings = {}) {
  return probe_command(local_providers + settings, Words{"net"} + arguments);
}

NetResult result_of(const Finished& run, int status = 0) {
  CAPTURE(run.err);
  REQUIRE(run.status == status);
  return std::get<NetResult>(read_probe_result(run.out, "output"));
}

struct Listener : Background {
  explicit Listener(const Words& arguments = {}, const Words& settings = {})
      : Background(net_command(Words{"--listen", "127.0.0.1:0", "--format", "json"} + arguments,
                               settings)),
        port(std::stoi(await_log("listening on 127.0.0.1:"))) {}

  int port;
};

Words connect_command(int port, const Words& arguments, const Words& settings = {}) {
  return net_command(Words{"--connect", "127.0.0.1:" + std::to_string(port)} + arguments, settings);
}

/// Stands between the two ends' control sockets, and shows `edit` what the connecting end says.
class Relay {
 public:
  using Edit = std::function<void(std::string&)>;

  Relay(int listener_port, const Words& arguments, Edit edit)
      : connector(connect_command(door_.port(), arguments)),
        near_(door_.accept()),
        far_(TestSocket::connect(listener_port).value()),
        out_(std::async(std::launch::async, pump, std::cref(near_), std::cref(far_),
                        std::move(edit))),
        back_(std::async(std::launch::async, pump, std::cref(far_), std::cref(near_), Edit())) {}

 private:
  static void pump(const TestSocket& from, const TestSocket& to, const Edit& edit) {
    while (auto message = from.receive_message()) {
      if (edit) edit(*message);
      to.send_message(*message);
    }
    to.stop_sending();
  }

  TestSocket door_ = TestSocket::listen();

 public:
  Background connector;

 private:
  TestSocket near_, far_;
  std::future<void> out_, back_;
};

Relay::Edit swap_text(const std::string& from, const std::string& to) {
  return [=](std::string& message) {
    if (const auto at = message.find(from); at != std::string::npos)
      message.replace(at, from.size(), to);
  };
}

TEST_CASE("two processes measure sends and writes, and both keep the result") {
  const std::string provider = GENERATE("tcp", "shm");
  Listener listener;
  const Finished run =
      run_program(connect_command(listener.port, brief_run + Words{"--provider", provider}));
  const NetResult result = result_of(run);
  CHECK(result.provider.starts_with(provider));
  CHECK(result.memory == "host");
  CHECK(result.loopback);
  CHECK_THAT(result.libraries.at(0), mentions("/libfabric.so.1"));
  REQUIRE(result.series.size() == 2);
  CHECK(result.series[1].operation == NetOperation::write);
  for (const NetSeries& series : result.series) {
    REQUIRE(series.samples.size() == 2);
    CHECK(series.samples[1].size == 100000_B);
    CHECK(series.samples[1].latency.value().repeats == 5);
    CHECK(series.samples[1].stream.iterations % 4 == 0);
  }
  CHECK(listener.wait().out == run.out);
}

TEST_CASE("several NICs run at once, after one alone and doubling counts") {
  const NetResult result = result_of(run_program(
      net_command(brief_run + Words{"--loopback", "--provider", "tcp", "--operation", "write",
                                    "--nic", "lo", "--nic", "lo", "--nic", "lo"})));
  REQUIRE(result.series.size() == 3);
  for (std::size_t nics = 1; nics <= 3; ++nics)
    CHECK(result.series[nics - 1].nics == Words(nics, "lo"));
  CHECK_FALSE(result.series[2].samples.at(1).latency);
}

TEST_CASE("a GPU's group and all NICs come from the topology") {
  const Scratch scratch;
  const Words machine{"HWLOC_XMLFILE=" +
                      scratch.write("node.xml", replaced(capture("hwloc.xml"), "efa_2", "lo"))};
  const auto run = [&](const Words& choice) {
    return run_program(
        net_command(brief_run + Words{"--loopback", "--provider", "tcp"} + choice, machine));
  };
  CHECK(result_of(run({"--gpu", "1"})).series.at(0).nics == Words{"lo"});
  CHECK(result_of(run({"--all-nics"})).series.at(0).nics == Words{"lo"});
  CHECK_THAT(run({"--gpu", "0"}).err, mentions("GPU 0 has no tcp") && mentions("NIC near it"));
}

TEST_CASE("an end that dies or stalls in mid-exchange gives the other an error") {
  const auto [provider, signal, listener_is_victim] =
      GENERATE(table<std::string, int, bool>({{"tcp", SIGKILL, true},
                                              {"tcp", SIGKILL, false},
                                              {"tcp", SIGSTOP, true},
                                              {"shm", SIGTERM, true},
                                              {"shm", SIGSTOP, false}}));
  CAPTURE(provider, signal, listener_is_victim);
  const Words patience{"--timeout", signal == SIGSTOP ? "2s" : "1h"};
  Listener listener(patience);
  std::promise<void> under_way;
  // The second step is the first long one.
  const auto watch = [&under_way, steps = 0](std::string& message) mutable {
    if (message.find("prepared") != std::string::npos && ++steps == 2) under_way.set_value();
  };
  Relay relay(listener.port,
              patience + Words{"--provider", provider, "--sizes", "64KiB", "--budget", "30s"},
              watch);
  REQUIRE(under_way.get_future().wait_for(std::chrono::minutes(1)) == std::future_status::ready);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  Background& victim = listener_is_victim ? listener : relay.connector;
  victim.signal_group(signal);
  const Finished survivor = (listener_is_victim ? relay.connector : listener).wait();
  victim.signal_group(SIGCONT);
  CHECK(survivor.status == 3);
  CHECK(survivor.out.empty());
  CHECK_THAT(survivor.err, mentions(signal == SIGSTOP ? "stalled" : "peer"));
}

TEST_CASE("data other than the pattern fails both ends") {
  Listener listener;
  Relay relay(listener.port, brief_run + Words{"--operation", GENERATE("send", "write")},
              swap_text("\"seed\":3", "\"seed\":99"));
  for (const Finished& end : {relay.connector.wait(), listener.wait()}) {
    CHECK(end.status == 1);
    CHECK(end.out.empty());
    CHECK_THAT(end.err, mentions("corrupt data"));
  }
}

TEST_CASE("a step beyond the agreed buffers is refused") {
  Listener listener;
  Relay relay(listener.port, brief_run, swap_text("\"size\":1,", "\"size\":100001,"));
  CHECK_THAT(listener.wait().err, mentions("size: found 100001"));
  CHECK(relay.connector.wait().status == 3);
}

TEST_CASE("a listener outlives strays, on its own address alone") {
  Listener listener;
  CHECK_FALSE(TestSocket::connect(listener.port, "127.0.0.2"));
  const auto stray = [&] { return TestSocket::connect(listener.port).value(); };
  const auto dropped_for = [&](const std::string& cause) {
    CHECK_NOTHROW(listener.await_log(cause));
  };
  const auto send_and_stay = [&](const std::string& json) {
    const TestSocket socket = stray();
    socket.send_message(json);
    while (socket.receive_message()) {
    }
  };
  const TestSocket browser = stray();
  browser.send_bytes("GET / HTTP/1.1\r\n\r\n");
  dropped_for("is not a fabricsim probe");
  const TestSocket greedy = stray();
  greedy.send_bytes("FSIMNET\n\xff\xff\xff\xff");
  dropped_for("announced 4294967295 bytes");
  send_and_stay(std::string(100'000, '['));
  dropped_for("too deeply");
  send_and_stay(R"({"version": 2, "type": "hello"})");
  dropped_for("version: found 2");
  CHECK(Relay(listener.port, brief_run, swap_text("100000]", "1e12]")).connector.wait().status ==
        3);
  dropped_for("up to 1 GiB");
  CHECK(Relay(listener.port, brief_run + Words{"--provider", "tcp"},
              swap_text("127,0,0,1", "127,0,0,2"))
            .connector.wait()
            .status == 3);
  dropped_for("another address");
  const TestSocket silent = stray();
  CHECK(run_program(connect_command(listener.port, brief_run)).status == 0);
  CHECK(listener.wait().status == 0);
}

TEST_CASE("with no EFA or no GPU, probe net exits 4 and prints no figure") {
  const auto [arguments, cause] = GENERATE(table<Words, std::string>({
      {{"--loopback", "--provider", "efa"}, "no efa device"},
      {{"--listen", "127.0.0.1:0", "--provider", "efa"}, "no efa device"},
      {{"--loopback", "--memory", "cuda"}, "libcuda.so.1"},
  }));
  const Finished run = run_program(net_command(arguments));
  CHECK(run.status == 4);
  CHECK(run.out.empty());
  CHECK_THAT(run.err, mentions(cause));
}

/// See fake_fabric/fabric.cpp for `fabric`.
Words rdma_node(const std::string& fabric, const std::string& gpu = "") {
  return {"LD_LIBRARY_PATH=" + fake_folder("fabric") + ":" + fake_folder(gpu),
          "FAKE_FABRIC=" + fabric};
}

Finished run_on(const Words& node, const Words& arguments = {}) {
  return run_program(net_command(brief_run + Words{"--loopback"} + arguments, node));
}

TEST_CASE("emulated writes are found, whatever the headers of the build") {
  CHECK(result_of(run_on(rdma_node("emulated"))).emulated_writes == true);
  CHECK(result_of(run_on(rdma_node(""))).emulated_writes == false);
}

TEST_CASE("on cxi, a default run measures sends and says why it left writes out") {
  const NetResult result = result_of(run_on(rdma_node("cxi")));
  REQUIRE(result.series.size() == 1);
  CHECK(result.series[0].operation == NetOperation::send);
  CHECK_THAT(result.notes.at(0), mentions("cxi cannot signal"));
  CHECK(run_on(rdma_node("cxi"), {"--operation", "write"}).status == 4);
}

TEST_CASE("when writes fail after the sends, both ends keep the sends") {
  Listener listener({}, rdma_node("nowrites"));
  const Finished run =
      run_program(connect_command(listener.port, brief_run, rdma_node("nowrites")));
  for (const Finished& end : {run, listener.wait()}) {
    const NetResult result = result_of(end, 3);
    REQUIRE(result.series.size() == 1);
    CHECK(result.series[0].samples.size() == 2);
    CHECK_THAT(result.error.value(), mentions("cannot write"));
    CHECK_THAT(end.err, mentions("cannot write"));
  }
}

#ifdef HAS_FAKE_GPU
TEST_CASE("with a GPU but a provider that has no RDMA, the result says host memory") {
  const Finished run = run_on({"LD_LIBRARY_PATH=" + fake_folder("rocm6")}, {"--provider", "tcp"});
  CHECK(result_of(run).memory == "host");
  CHECK_THAT(run.err, mentions("using host memory"));
}

TEST_CASE("GPU memory is used, and GPUDirect claimed only where the provider promises it") {
  const auto [gpu, memory] =
      GENERATE(table<std::string, std::string>({{"cuda12", "cuda"}, {"rocm7", "hip"}}));
  const NetResult result = result_of(run_on(rdma_node("", gpu)));
  CHECK(result.memory == memory);
  CHECK(result.gpu_direct == true);
  CHECK_THAT(result.libraries.at(1), mentions(fake_folder(gpu)));
  CHECK_FALSE(result_of(run_on(rdma_node("silent", gpu))).gpu_direct.has_value());
}

TEST_CASE("refused GPUDirect is named, and no figure passes for GPU memory's") {
  const auto [fault, gpu, memory, cause] =
      GENERATE(table<std::string, std::string, std::string, std::string>(
          {{"nop2p", "cuda12", "cuda", "refuses FI_OPT_CUDA_API_PERMITTED"},
           {"nop2p", "rocm6", "hip", "refuses FI_HMEM_P2P_REQUIRED"},
           {"noreg", "cuda12", "cuda", "cannot register cuda memory"},
           {"nohmem", "cuda12", "cuda", "takes no GPU memory"}}));
  const NetResult result = result_of(run_on(rdma_node(fault, gpu)), 1);
  CHECK(result.memory == "host");
  CHECK(result.gpu_direct == false);
  CHECK_THAT(result.flags.at(0), mentions("GPUDirect RDMA does not work") && mentions(cause));
  const Finished insisted = run_on(rdma_node(fault, gpu), {"--memory", memory});
  CHECK(insisted.status == 4);
  CHECK(insisted.out.empty());
  CHECK_THAT(insisted.err, mentions(cause));
}

TEST_CASE("GPUDirect refused at the listener alone is named at both ends") {
  Listener listener({}, rdma_node("nop2p", "cuda12"));
  const Finished run =
      run_program(connect_command(listener.port, brief_run, rdma_node("", "cuda12")));
  CHECK(run.status == 4);
  CHECK_THAT(run.err, mentions("the peer stopped: GPUDirect RDMA does not work"));
  CHECK_THAT(listener.await_log("dropped a connection"), mentions("efa_nv_peermem"));
}
#endif

TEST_CASE("a bad request to probe net is refused") {
  const auto [arguments, cause] = GENERATE(table<Words, std::string>({
      {Words(), "give one of"},
      {{"--loopback", "--listen", "127.0.0.1"}, "give one of"},
      {{"--listen", "127.0.0.1", "--window", "2"}, "go with --connect"},
      {{"--listen", ":4000"}, "expected HOST or HOST:PORT"},
      {{"--listen", "4000"}, "expected HOST or HOST:PORT"},
      {{"--listen", "127.0.0.1:70000"}, "expected HOST or HOST:PORT"},
      {{"--loopback", "--sizes", "2GiB"}, "at most 1 GiB"},
      {{"--loopback", "--provider", "shm", "--nic", "efa9"}, "it has shm"},
      {{"--loopback", "--gpu", "0", "--all-nics"}, "at most one of"},
  }));
  const Finished run = run_program(net_command(arguments));
  CHECK(run.status == 2);
  CHECK_THAT(run.err, mentions(cause));
}

}  // namespace
}  // namespace fabricsim

#endif

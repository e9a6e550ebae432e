#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <rdma/fi_endpoint.h>

#include "core/errors.hpp"
#include "hwprobe/net/memory.hpp"
#include "hwprobe/net/nics.hpp"

namespace fabricsim::netprobe {

inline constexpr std::size_t longest_endpoint_name = 256;

/// What a peer needs to send and write to an endpoint.
struct EndpointAddress {
  std::vector<std::uint8_t> name;
  std::uint64_t base = 0;  ///< what the peer adds an offset to
  std::uint64_t key = 0;
};

/// The NIC cannot reach GPU memory directly.
struct NoGpuDirect : MissingHardware {
  NoGpuDirect(const std::string& provider, MemoryKind memory, const std::string& cause);
};

/// Thrown out of a wait after Endpoint::interrupt.
struct Interrupted {};

/// One NIC's domain, queue, registered memory and peer. One thread drives it at a time; others may
/// call only completions() and interrupt(). Failures throw Unfinished or NoGpuDirect.
class Endpoint {
 public:
  Endpoint(FabricNic nic, NetMemory memory, int window);

  [[nodiscard]] const FabricNic& nic() const { return nic_; }
  [[nodiscard]] const NetMemory& memory() const { return memory_; }
  [[nodiscard]] EndpointAddress address() const;
  [[nodiscard]] std::optional<bool> emulates_writes() const;
  /// Whether the provider has promised not to copy GPU memory through the host.
  [[nodiscard]] bool gpu_direct() const { return gpu_direct_; }

  /// A provider that opens the kernel's sockets may reach only `peer_ip`.
  void connect(const EndpointAddress& peer, const std::string& peer_ip);

  void post_receive(std::size_t offset, std::size_t size);
  /// Both send the first `size` bytes of the memory, and count as an arrival at the peer.
  void send(std::size_t size);
  void write(std::size_t size, std::size_t peer_offset);

  /// Until `count` more messages have arrived.
  void await_arrivals(int count);
  void await_departures();
  /// Providers move data only while both ends call this.
  void poll();

  [[nodiscard]] std::uint64_t completions() const { return completions_; }
  void interrupt() { interrupted_ = true; }

 private:
  struct Close {
    template <class Object>
    void operator()(Object* object) const {
      fi_close(&object->fid);
    }
  };
  template <class Object>
  using Owned = std::unique_ptr<Object, Close>;

  void open_endpoint();
  void require_gpu_direct();
  template <class Value>
  int set_option(int option, Value value);
  void register_memory();
  template <class Post>
  void post(const char* action, Post operation);
  void check(long status, const char* action) const;

  FabricNic nic_;
  NetMemory memory_;
  std::vector<fi_context2> contexts_;
  std::vector<void*> free_contexts_;
  Owned<fid_fabric> fabric_;
  Owned<fid_domain> domain_;
  Owned<fid_cq> queue_;
  Owned<fid_av> addresses_;
  Owned<fid_mr> region_;
  Owned<fid_ep> endpoint_;
  fi_addr_t peer_ = FI_ADDR_NOTAVAIL;
  EndpointAddress peer_address_;
  bool gpu_direct_ = false;
  int arrivals_ = 0;  ///< not yet awaited
  int departing_ = 0;
  std::atomic<std::uint64_t> completions_ = 0;
  std::atomic<bool> interrupted_ = false;
};

}  // namespace fabricsim::netprobe

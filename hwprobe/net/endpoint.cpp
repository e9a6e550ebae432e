#include "hwprobe/net/endpoint.hpp"

#include <array>
#include <cstring>
#include <thread>
#include <utility>

#include <fmt/core.h>
#include <netdb.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_rma.h>

#include "core/errors.hpp"
#include "hwprobe/net/libfabric.hpp"
#include "hwprobe/probe_process.hpp"

namespace fabricsim::netprobe {
namespace {

// Endpoint options, by their numbers in libfabric's ABI: the library may be newer than the headers.
// One that predates an option answers -FI_ENOPROTOOPT.
constexpr int option_hmem_p2p = 8;        // FI_OPT_FI_HMEM_P2P
constexpr int hmem_p2p_required = 1;      // FI_HMEM_P2P_REQUIRED
constexpr int option_cuda_api = 10;       // FI_OPT_CUDA_API_PERMITTED, from 1.18
constexpr int option_shared_memory = 11;  // FI_OPT_SHARED_MEMORY_PERMITTED, from 1.21
constexpr int option_emulated_write = -(0xefa << 16) + 2;  // FI_OPT_EFA_EMULATED_WRITE, from 1.18

std::string gpu_direct_needs(const std::string& provider, MemoryKind memory) {
  if (memory == MemoryKind::hip)
    return "it needs dmabuf or a peer-memory driver, and a libfabric built for ROCm that finds "
           "libhsa-runtime64.so";
  return fmt::format("it needs {}, and a libfabric built for CUDA that finds libcudart.so",
                     provider == "cxi"   ? "GDRCopy"
                     : provider == "efa" ? "dmabuf or the efa_nv_peermem module"
                                         : "dmabuf or the nvidia-peermem module");
}

/// Calls `open` with somewhere to put a new object, and gives that object to `owner`.
template <class Owner, class Open>
int open_into(Owner& owner, Open open) {
  typename Owner::pointer object = nullptr;
  const int status = open(&object);
  if (status == 0) owner.reset(object);
  return status;
}

std::string ip_in(const sockaddr_storage& address) {
  std::array<char, NI_MAXHOST> ip{};
  getnameinfo(reinterpret_cast<const sockaddr*>(&address), sizeof address, ip.data(), ip.size(),
              nullptr, 0, NI_NUMERICHOST);
  return ip.data();
}

}  // namespace

NoGpuDirect::NoGpuDirect(const std::string& provider, MemoryKind memory, const std::string& cause)
    : MissingHardware(fmt::format("GPUDirect RDMA does not work on {}: {}", host_name(), cause),
                      gpu_direct_needs(provider, memory)) {}

Endpoint::Endpoint(FabricNic nic, NetMemory memory, int window)
    : nic_(std::move(nic)),
      memory_(std::move(memory)),
      // A window of messages, and the answers to it and to the one before.
      contexts_(static_cast<std::size_t>(window) + 2) {
  for (fi_context2& context : contexts_) free_contexts_.push_back(&context);
  open_endpoint();
  register_memory();
}

void Endpoint::open_endpoint() {
  fi_info* info = nic_.info.get();
  fi_cq_attr queue{.size = 4 * contexts_.size() + 1024, .format = FI_CQ_FORMAT_DATA};
  fi_av_attr table{.type = info->domain_attr->av_type};
  check(open_into(fabric_,
                  [&](auto out) { return libfabric().fabric(info->fabric_attr, out, nullptr); }),
        "open the fabric");
  check(open_into(domain_, [&](auto out) { return fi_domain(fabric_.get(), info, out, nullptr); }),
        "open the domain");
  fid_domain* domain = domain_.get();
  check(open_into(queue_, [&](auto out) { return fi_cq_open(domain, &queue, out, nullptr); }),
        "open a completion queue");
  check(open_into(addresses_, [&](auto out) { return fi_av_open(domain, &table, out, nullptr); }),
        "open an address vector");
  check(open_into(endpoint_, [&](auto out) { return fi_endpoint(domain, info, out, nullptr); }),
        "open an endpoint");
  check(fi_ep_bind(endpoint_.get(), &queue_->fid, FI_TRANSMIT | FI_RECV), "bind the queue");
  check(fi_ep_bind(endpoint_.get(), &addresses_->fid, 0), "bind the address vector");
  if (has_rdma_nic(nic_.provider)) {
    // Or two ends on one machine would never use the NIC. Most providers have no such path to turn
    // off.
    set_option(option_shared_memory, false);
    if (memory_.kind() != MemoryKind::host) require_gpu_direct();
  }
  check(fi_enable(endpoint_.get()), "enable the endpoint");
}

template <class Value>
int Endpoint::set_option(int option, Value value) {
  return fi_setopt(&endpoint_->fid, FI_OPT_ENDPOINT, option, &value, sizeof value);
}

/// Without GPUDirect, EFA still registers GPU memory, and copies it through the host.
void Endpoint::require_gpu_direct() {
  const auto require = [&](int status, const char* what) {
    gpu_direct_ |= status == 0;
    if (status == 0 || status == -FI_ENOPROTOOPT || status == -FI_ENOSYS) return;
    throw NoGpuDirect(nic_.provider, memory_.kind(),
                      fmt::format("{} on {} refuses {} ({})", nic_.provider, nic_.name, what,
                                  libfabric().strerror(-status)));
  };
  // NCCL's plug-in, aws-ofi-nccl, decides by the first.
  if (memory_.kind() == MemoryKind::cuda)
    require(set_option(option_cuda_api, false), "FI_OPT_CUDA_API_PERMITTED=false");
  require(set_option(option_hmem_p2p, hmem_p2p_required), "FI_HMEM_P2P_REQUIRED");
  // verbs registers only what its NIC can reach.
  gpu_direct_ |= nic_.provider.starts_with("verbs");
}

void Endpoint::register_memory() {
  const iovec extent{memory_.data(), memory_.size()};
  // rxm and cxi copy the struct at the size that it has in their own release, which may be larger.
  std::array<fi_mr_attr, 2> padded{{{&extent, 1, FI_SEND | FI_RECV | FI_WRITE | FI_REMOTE_WRITE}}};
  fi_mr_attr& region = padded[0];
  if (memory_.kind() != MemoryKind::host) {
    region.iface = memory_.kind() == MemoryKind::cuda ? FI_HMEM_CUDA : FI_HMEM_ROCR;
    region.device.cuda = memory_.gpu();
  }
  const int status =
      open_into(region_, [&](auto out) { return fi_mr_regattr(domain_.get(), &region, 0, out); });
  if (status != 0 && memory_.kind() != MemoryKind::host) {
    throw NoGpuDirect(
        nic_.provider, memory_.kind(),
        fmt::format("{} on {} cannot register {} memory ({})", nic_.provider, nic_.name,
                    name_of(memory_.kind()), libfabric().strerror(-status)));
  }
  check(status, "register memory (see ulimit -l)");
  if ((nic_.info->domain_attr->mr_mode & FI_MR_ENDPOINT) != 0) {
    check(fi_mr_bind(region_.get(), &endpoint_->fid, 0), "bind memory");
    check(fi_mr_enable(region_.get()), "enable memory");
  }
}

EndpointAddress Endpoint::address() const {
  std::size_t length = longest_endpoint_name;
  std::vector<std::uint8_t> name(length);
  check(fi_getname(&endpoint_->fid, name.data(), &length), "name the endpoint");
  name.resize(length);
  const bool by_address = (nic_.info->domain_attr->mr_mode & FI_MR_VIRT_ADDR) != 0;
  return {name, by_address ? reinterpret_cast<std::uintptr_t>(memory_.data()) : 0,
          fi_mr_key(region_.get())};
}

std::optional<bool> Endpoint::emulates_writes() const {
  if (nic_.provider != "efa") return std::nullopt;
  if (libfabric().version() < FI_VERSION(1, 18)) return true;
  bool emulated = false;
  std::size_t length = sizeof emulated;
  const int status =
      fi_getopt(&endpoint_->fid, FI_OPT_ENDPOINT, option_emulated_write, &emulated, &length);
  return status == 0 ? std::optional(emulated) : std::nullopt;
}

void Endpoint::connect(const EndpointAddress& peer, const std::string& peer_ip) {
  // The provider reads as many bytes as its format has, or up to a zero.
  std::vector<std::uint8_t> name = peer.name;
  name.resize(longest_endpoint_name + 1);
  if (uses_kernel_sockets(nic_.provider)) {
    sockaddr_storage socket_address{};
    std::memcpy(&socket_address, name.data(), sizeof socket_address);
    if (ip_in(socket_address) != peer_ip) {
      throw Unfinished(fmt::format("the peer at {} gave another address for its data", peer_ip));
    }
  }
  if (fi_av_insert(addresses_.get(), name.data(), 1, &peer_, 0, nullptr) != 1) {
    throw Unfinished(fmt::format("{} refuses the peer's address", nic_.provider));
  }
  peer_address_ = peer;
}

template <class Post>
void Endpoint::post(const char* action, Post operation) {
  while (free_contexts_.empty()) poll();
  void* context = free_contexts_.back();
  free_contexts_.pop_back();
  long status = 0;
  while ((status = operation(fi_mr_desc(region_.get()), context)) == -FI_EAGAIN) poll();
  check(status, action);
}

void Endpoint::post_receive(std::size_t offset, std::size_t size) {
  post("post a receive", [&](void* descriptor, void* context) {
    return fi_recv(endpoint_.get(), memory_.data() + offset, size, descriptor, FI_ADDR_UNSPEC,
                   context);
  });
}

void Endpoint::send(std::size_t size) {
  ++departing_;
  post("send", [&](void* descriptor, void* context) {
    return fi_send(endpoint_.get(), memory_.data(), size, descriptor, peer_, context);
  });
}

void Endpoint::write(std::size_t size, std::size_t peer_offset) {
  ++departing_;
  // Immediate data makes a write complete at its target too, once its bytes are in place.
  post("write", [&](void* descriptor, void* context) {
    return fi_writedata(endpoint_.get(), memory_.data(), size, descriptor, /*data=*/1, peer_,
                        peer_address_.base + peer_offset, peer_address_.key, context);
  });
}

void Endpoint::await_arrivals(int count) {
  while (arrivals_ < count) poll();
  arrivals_ -= count;
}

void Endpoint::await_departures() {
  while (departing_ > 0) poll();
}

void Endpoint::poll() {
  if (interrupted_.load(std::memory_order_relaxed)) throw Interrupted();
  std::array<fi_cq_data_entry, 16> entries;
  const long count = fi_cq_read(queue_.get(), entries.data(), entries.size());
  if (count == -FI_EAGAIN) {
    // The peer may be waiting for this core.
    std::this_thread::yield();
    return;
  }
  if (count == -FI_EAVAIL) {
    fi_cq_err_entry failure{};
    fi_cq_readerr(queue_.get(), &failure, 0);
    check(-failure.err, "exchange data with the peer");
  }
  check(count, "read completions");
  for (const fi_cq_data_entry& entry : std::span(entries).first(static_cast<std::size_t>(count))) {
    // libfabric 2.1's shm marks a peer's write by its immediate data alone.
    const bool peers_write =
        (entry.flags & FI_REMOTE_WRITE) != 0 || entry.flags == FI_REMOTE_CQ_DATA;
    if (!peers_write) free_contexts_.push_back(entry.op_context);
    if (peers_write || (entry.flags & FI_RECV) != 0) {
      ++arrivals_;
    } else {
      --departing_;
    }
  }
  completions_.fetch_add(static_cast<std::uint64_t>(count), std::memory_order_relaxed);
}

void Endpoint::check(long status, const char* action) const {
  if (status >= 0) return;
  throw Unfinished(fmt::format("{} on {} cannot {}: {}", nic_.provider, nic_.name, action,
                               libfabric().strerror(static_cast<int>(-status))));
}

}  // namespace fabricsim::netprobe

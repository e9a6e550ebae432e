// A stand-in for a libfabric with an RDMA provider, for tests only. It wraps the real library's shm
// provider, whose host memory the fake GPUs' memory is, and answers options as libfabric 2's efa
// does. FAKE_FABRIC holds words that shape it:
//
//   cxi        it has that name, and no fi_writedata
//   nowrites   it has no fi_writedata, under its usual name
//   emulated   its writes are emulated, as on a p4d
//   nop2p      it registers GPU memory, but would copy it through the host
//   noreg      it cannot register GPU memory
//   nohmem     it was built without GPU support
//   silent     it knows no option about GPU memory

#include <cstdlib>
#include <cstring>
#include <string>

#include <dlfcn.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>

namespace {

// From libfabric 2's fi_endpoint.h and fi_ext.h, which may be newer than the installed ones.
enum { hmem_p2p = 8, xpu_trigger, cuda_api_permitted, shared_memory_permitted };
enum { efa_rnr_retry = -(0xefa << 16), efa_emulated_read, efa_emulated_write };

bool is_set(const char* word) {
  const char* words = std::getenv("FAKE_FABRIC");
  return words != nullptr && std::strstr(words, word) != nullptr;
}

template <class Function>
Function* real(Function* /*ours*/, const char* name) {
  static void* library = dlopen(REAL_LIBFABRIC, RTLD_NOW);
  return reinterpret_cast<Function*>(dlsym(library, name));
}

void name_provider(fi_fabric_attr* fabric, const char* name) {
  std::free(fabric->prov_name);
  fabric->prov_name = strdup(name);
}

fi_info* as_shm(const fi_info* info) {
  fi_info* copy = fi_dupinfo(info);
  name_provider(copy->fabric_attr, "shm");
  copy->caps &= ~FI_HMEM;
  copy->domain_attr->mr_mode &= ~FI_MR_HMEM;
  return copy;
}

/// The real provider's table of that kind.
template <class Table>
const Table* original = nullptr;

/// Gives an object a copy of its table, for editing.
template <class Table>
Table& replace(Table*& table) {
  static Table copy;
  original<Table> = table;
  table = &(copy = *table);
  return copy;
}

bool uses_shared_memory = true;

int set_option(fid_t /*endpoint*/, int /*level*/, int option, const void* value, size_t size) {
  const bool to_false = size == sizeof(bool) && !*static_cast<const bool*>(value);
  if (option == shared_memory_permitted && to_false) {
    uses_shared_memory = false;
    return 0;
  }
  const bool required =
      option == hmem_p2p && size == sizeof(int) && *static_cast<const int*>(value) == 1;
  if (is_set("silent") || !(required || (option == cuda_api_permitted && to_false)))
    return -FI_ENOPROTOOPT;
  return is_set("nop2p") ? -FI_EOPNOTSUPP : 0;
}

int get_option(fid_t /*endpoint*/, int /*level*/, int option, void* value, size_t* /*size*/) {
  if (option != efa_emulated_write) return -FI_ENOPROTOOPT;
  *static_cast<bool*>(value) = is_set("emulated");
  return 0;
}

int open_endpoint(fid_domain* domain, fi_info* info, fid_ep** endpoint, void* context) {
  if (const int status = original<fi_ops_domain>->endpoint(domain, as_shm(info), endpoint, context))
    return status;
  fi_ops_ep& options = replace((*endpoint)->ops);
  options.setopt = set_option;
  options.getopt = get_option;
  // A probe that left shared memory on would not have tested the NIC.
  replace((*endpoint)->fid.ops).control = [](fid* own, int command, void* argument) {
    return uses_shared_memory ? -FI_EPERM : original<fi_ops>->control(own, command, argument);
  };
  if (is_set("cxi") || is_set("nowrites")) {
    replace((*endpoint)->rma).writedata = [](auto...) -> ssize_t { return -FI_ENOSYS; };
  }
  return 0;
}

int register_memory(fid* domain, const fi_mr_attr* attributes, uint64_t flags, fid_mr** region) {
  if (attributes->iface != FI_HMEM_SYSTEM && is_set("noreg")) return -FI_EFAULT;
  fi_mr_attr on_host = *attributes;
  on_host.iface = FI_HMEM_SYSTEM;
  return original<fi_ops_mr>->regattr(domain, &on_host, flags, region);
}

int open_domain(fid_fabric* fabric, fi_info* info, fid_domain** domain, void* context) {
  if (const int status = original<fi_ops_fabric>->domain(fabric, as_shm(info), domain, context))
    return status;
  replace((*domain)->ops).endpoint = open_endpoint;
  replace((*domain)->mr).regattr = register_memory;
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

uint32_t fi_version() { return FI_VERSION(2, 1); }
const char* fi_strerror(int error) { return real(fi_strerror, "fi_strerror")(error); }
fi_info* fi_dupinfo(const fi_info* info) { return real(fi_dupinfo, "fi_dupinfo")(info); }
void fi_freeinfo(fi_info* info) { real(fi_freeinfo, "fi_freeinfo")(info); }

int fi_getinfo(uint32_t /*version*/, const char* node, const char* service, uint64_t flags,
               const fi_info* hints, fi_info** found) {
  const std::string name = is_set("cxi") ? "cxi" : "efa";
  const char* wanted = hints->fabric_attr->prov_name;
  if ((wanted != nullptr && wanted != name) || ((hints->caps & FI_HMEM) != 0 && is_set("nohmem")))
    return -FI_ENODATA;
  if (const int status = real(fi_getinfo, "fi_getinfo")(FI_VERSION(1, 11), node, service, flags,
                                                        as_shm(hints), found))
    return status;
  for (fi_info* info = *found; info != nullptr; info = info->next)
    name_provider(info->fabric_attr, name.c_str());
  return 0;
}

int fi_fabric(fi_fabric_attr* attributes, fid_fabric** fabric, void* context) {
  fi_fabric_attr shm = *attributes;
  std::string name = "shm";
  shm.prov_name = name.data();
  if (const int status = real(fi_fabric, "fi_fabric")(&shm, fabric, context)) return status;
  replace((*fabric)->ops).domain = open_domain;
  return 0;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

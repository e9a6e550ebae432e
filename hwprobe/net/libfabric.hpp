#pragma once

#include <string>

#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

#include "hwprobe/shared_library.hpp"

namespace fabricsim::netprobe {

/// The node's own libfabric. It exports few functions; the header's inline ones reach the rest
/// through the objects that these return.
struct Libfabric {
  SharedLibrary library;
  decltype(&fi_version) version = library.find<decltype(fi_version)>("fi_version");
  decltype(&fi_getinfo) getinfo = library.find<decltype(fi_getinfo)>("fi_getinfo");
  decltype(&fi_dupinfo) dupinfo = library.find<decltype(fi_dupinfo)>("fi_dupinfo");
  decltype(&fi_freeinfo) freeinfo = library.find<decltype(fi_freeinfo)>("fi_freeinfo");
  decltype(&fi_fabric) fabric = library.find<decltype(fi_fabric)>("fi_fabric");
  decltype(&fi_strerror) strerror = library.find<decltype(fi_strerror)>("fi_strerror");

  /// Such as "1.17".
  [[nodiscard]] std::string release() const;
};

/// Loads it once. Throws MissingHardware, saying where it looked.
[[nodiscard]] const Libfabric& libfabric();

}  // namespace fabricsim::netprobe

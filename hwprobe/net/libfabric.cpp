#include "hwprobe/net/libfabric.hpp"

#include <fmt/core.h>

namespace fabricsim::netprobe {

std::string Libfabric::release() const {
  return fmt::format("{}.{}", FI_MAJOR(version()), FI_MINOR(version()));
}

const Libfabric& libfabric() {
  // AWS's EFA installer puts one with GPU support here, which a distribution's lacks.
  static const Libfabric loaded{
      SharedLibrary({"libfabric.so.1"}, {"/opt/amazon/efa/lib64", "/opt/amazon/efa/lib"})};
  return loaded;
}

}  // namespace fabricsim::netprobe

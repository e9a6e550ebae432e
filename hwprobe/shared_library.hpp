#pragma once

#include <string>
#include <type_traits>
#include <vector>

namespace fabricsim {

/// One of the node's own libraries. It stays loaded until the process ends.
class SharedLibrary {
 public:
  /// Takes the first of `files` in the first place that has one: each folder of LD_LIBRARY_PATH,
  /// each of `folders`, then the system's. Throws MissingHardware, saying where it looked.
  SharedLibrary(const std::vector<std::string>& files, const std::vector<std::string>& folders);

  [[nodiscard]] const std::string& path() const { return path_; }

  /// `Function` is its type, or a pointer to that. Throws MissingHardware if the library lacks it.
  template <class Function>
  [[nodiscard]] auto find(const char* name) const {
    return reinterpret_cast<std::decay_t<Function>>(address_of(name));
  }

 private:
  [[nodiscard]] void* address_of(const char* name) const;

  void* handle_ = nullptr;
  std::string path_;
};

}  // namespace fabricsim

#include "hwprobe/shared_library.hpp"

#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <string_view>

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include "core/errors.hpp"

namespace fabricsim {

SharedLibrary::SharedLibrary(const std::vector<std::string>& files,
                             const std::vector<std::string>& folders) {
  // Folder by folder, so that the version that a user chose beats a newer one of the system's.
  const char* chosen = std::getenv("LD_LIBRARY_PATH");
  std::istringstream list(chosen != nullptr ? chosen : "");
  std::vector<std::string> places;
  for (std::string folder; std::getline(list, folder, ':');) places.push_back(folder);
  places.insert(places.end(), folders.begin(), folders.end());
  std::erase(places, "");
  places.emplace_back();  // A bare name leaves the search to the loader

  for (const std::string& place : places) {
    for (const std::string& file : files) {
      const std::string wanted = std::filesystem::path(place) / file;
      handle_ = dlopen(wanted.c_str(), RTLD_NOW);
      if (handle_ != nullptr) {
        link_map* loaded = nullptr;
        dlinfo(handle_, RTLD_DI_LINKMAP, &loaded);
        path_ = loaded->l_name;
        return;
      }
      // Passing over a broken one would measure a library that the user did not mean.
      const std::string_view cause = dlerror();
      if (!cause.starts_with(wanted + ": cannot open shared object file")) {
        throw MissingHardware(fmt::format("cannot load {}: {}", wanted, cause));
      }
    }
  }
  places.back() = "the system's folders";
  throw MissingHardware(
      fmt::format("found no {} in {}", fmt::join(files, " or "), fmt::join(places, ", ")),
      "add its folder to LD_LIBRARY_PATH");
}

void* SharedLibrary::address_of(const char* name) const {
  if (void* address = dlsym(handle_, name)) return address;
  throw MissingHardware(fmt::format("{} lacks the function {}", path_, name));
}

}  // namespace fabricsim

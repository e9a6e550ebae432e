#include <array>
#include <memory>

#define ZLIB_CONST
#include <zlib.h>

#include "core/format.hpp"
#include "input/formats/clusters.hpp"

namespace fabricsim {
namespace {

/// Files that were joined with `cat` unpack as one.
std::string gunzipped(const std::string& bytes, const std::string& name) {
  constexpr int gzip_header = 16;
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(bytes.data()),
                  .avail_in = static_cast<uInt>(bytes.size())};
  int status = inflateInit2(&stream, gzip_header + MAX_WBITS);
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
  std::string text;
  std::array<char, 65536> block{};
  while (status == Z_OK) {
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block.size();
    status = inflate(&stream, Z_NO_FLUSH);
    text.append(block.data(), block.size() - stream.avail_out);
    if (static_cast<double>(text.size()) > largest_cluster_file.count()) {
      throw InputError(name + ": it expands to over the limit of " + to_text(largest_cluster_file));
    }
    if (status == Z_STREAM_END && stream.avail_in > 0) status = inflateReset(&stream);
  }
  if (status != Z_STREAM_END) throw InputError(name + ": the gzip file is damaged or cut short");
  return text;
}

}  // namespace

std::string cluster_text(const std::string& bytes, const std::string& name) {
  const std::string saved = bytes.starts_with("\x1F\x8B") ? gunzipped(bytes, name) : bytes;
  if (saved.starts_with("\xFF\xFE") || saved.starts_with("\xFE\xFF")) {
    throw InputError(name + ": this is UTF-16 text", "save it in UTF-8");
  }
  std::string text;
  for (std::string_view rest = saved; !rest.empty();) {
    std::size_t length = 1;
    if (rest.starts_with("\xEF\xBB\xBF")) {
      length = 3;
    } else if (rest.starts_with("\u00a0")) {
      length = 2;
      text += ' ';
    } else if (rest.starts_with("\x1B[")) {  // A terminal's code, as for a colour
      length = std::min(rest.find_first_not_of("0123456789;?", 2), rest.size() - 1) + 1;
    } else {
      text += rest[0];
    }
    rest.remove_prefix(length);
  }
  return text;
}

}  // namespace fabricsim

#include "input/input_files.hpp"

#include <filesystem>

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/uuid_io.hpp>

#include "core/files.hpp"
#include "input/formats/trace/files.hpp"

namespace fabricsim {

std::string digest_of(std::string_view text) {
  const boost::uuids::name_generator_sha1 generator(boost::uuids::uuid{});
  std::string digest = boost::uuids::to_string(generator(text.data(), text.size()));
  std::erase(digest, '-');
  return digest;
}

std::shared_ptr<const InputFile> InputFiles::read(const Source& naming, const std::string& relative,
                                                  Bytes limit) {
  const std::filesystem::path path = std::filesystem::path(naming.folder) / relative;
  const std::string builtin_path = naming.builtin ? path.lexically_normal() : "";
  const auto source = naming.builtin ? Source::of_builtin(builtin_path) : Source::of_file(path);
  const std::string& name = source->name;
  sources_[name] = source;
  if (files_.contains(name)) return files_[name];

  if (!naming.builtin) {
    if (std::error_code absent; relative.starts_with("data/") && builtin_text(relative) &&
                                !std::filesystem::exists(path, absent)) {
      throw InputError("there is no " + name,
                       "`fabricsim presets " + relative + "` prints the example's");
    }
    add(name, read_file(name, limit));
  } else if (const auto text = builtin_text(builtin_path)) {
    add(name, std::string(*text));
  } else {
    throw InputError("there is no " + name);
  }
  return files_[name];
}

std::pair<std::shared_ptr<const InputFile>, std::shared_ptr<traces::TraceFiles>>
InputFiles::read_trace(const Source& naming, const std::string& relative) {
  const std::string path = std::filesystem::path(naming.folder) / relative;
  if (std::error_code absent;
      naming.builtin || (builtin_text(relative) && !std::filesystem::exists(path, absent))) {
    const auto file = read(naming, relative, traces::largest_record);
    std::shared_ptr<traces::TraceFiles>& trace = traces_[file->name];
    if (!trace) trace = std::make_shared<traces::TraceFiles>(file->name, file->text);
    return {file, trace};
  }
  if (const auto error = trace_errors_.find(path); error != trace_errors_.end())
    error->second.raise();
  if (!files_.contains(path) || files_[path]->digest.empty()) {
    try {
      const auto trace = traces_[path] = std::make_shared<traces::TraceFiles>(path);
      // Its files are listed too, with no digest, so that no output replaces one.
      for (const std::string& part : trace->paths())
        files_.try_emplace(part, std::make_shared<InputFile>(InputFile{part}));
      files_[path] = std::make_shared<InputFile>(InputFile{path, "", digest_of(trace->digest())});
    } catch (const InputError& error) {
      trace_errors_.emplace(path, error);
      throw;
    }
  }
  return {files_[path], traces_[path]};
}

ValuePtr InputFiles::document(const InputFile& file, Layer layer) {
  ValuePtr& document = documents_[file.name];
  if (document) return document;
  return document = parse_yaml(file.text, {sources_.at(file.name), 1, layer});
}

ValuePtr InputFiles::preset(const Builtin& builtin) {
  ValuePtr& document = documents_["preset " + std::string(builtin.path)];
  if (document) return document;
  return document = parse_yaml(builtin.text, {Source::of_builtin(builtin.path), 1, Layer::preset});
}

void InputFiles::add(const std::string& name, std::string text) {
  std::string digest = digest_of(text);
  files_[name] = std::make_shared<InputFile>(InputFile{name, std::move(text), std::move(digest)});
}

}  // namespace fabricsim

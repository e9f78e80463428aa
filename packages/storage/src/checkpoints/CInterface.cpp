#include "ESR_Checkpoints.hpp"
#include "esr_checkpoints.h"

struct esr_checkpoints : ESR::Checkpoints {
  using Checkpoints::Checkpoints;
};

namespace {

thread_local std::string lastError;

template <class Call>
int guarded(Call call) noexcept try {
  call();
  return ESR_OK;
} catch (const ESR::ProcessFailure& error) {
  lastError = error.what();
  return ESR_PROCESS_FAILURE;
} catch (const std::exception& error) {
  lastError = error.what();
  return ESR_ERROR;
}

std::string textOf(const char* text) {
  return text != nullptr ? text : "";
}

}  // namespace

esr_checkpoint_options esr_default_options(const char* directory) {
  return {directory, "default", 0, ESR_PRE_COPY_PREDICTED, 0, 1, 0, 0};
}

const char* esr_last_error() {
  return lastError.c_str();
}

int esr_open(MPI_Comm comm, const esr_checkpoint_options* options, esr_checkpoints** opened) {
  *opened = nullptr;
  return guarded([&] {
    *opened = new esr_checkpoints(
        comm, {textOf(options->directory), textOf(options->run_name), options->plain_files != 0,
               static_cast<ESR::PreCopy>(options->pre_copy), options->buddies,
               options->buddy_period, options->bytes_per_second, options->page_protection != 0});
  });
}

void esr_close(esr_checkpoints* checkpoints) {
  delete checkpoints;
}

int esr_allocate(esr_checkpoints* checkpoints, const char* name, size_t size, void** memory) {
  return guarded([&] { *memory = checkpoints->allocate(textOf(name), size); });
}

int esr_attach(esr_checkpoints* checkpoints, const char* name, void* memory, size_t size) {
  return guarded([&] { checkpoints->attach(textOf(name), memory, size); });
}

int esr_resize(esr_checkpoints* checkpoints, const char* name, size_t size, void** memory) {
  return guarded([&] { *memory = checkpoints->resize(textOf(name), size); });
}

int esr_remove(esr_checkpoints* checkpoints, const char* name) {
  return guarded([&] { checkpoints->remove(textOf(name)); });
}

int esr_written(esr_checkpoints* checkpoints, const char* name) {
  return guarded([&] { checkpoints->written(textOf(name)); });
}

int esr_will_write(esr_checkpoints* checkpoints, const char* name) {
  return guarded([&] { checkpoints->willWrite(textOf(name)); });
}

int esr_poll(esr_checkpoints* checkpoints) {
  return guarded([&] { checkpoints->poll(); });
}

int esr_checkpoint(esr_checkpoints* checkpoints, const char* name) {
  return guarded(
      [&] { name != nullptr ? checkpoints->checkpoint(name) : checkpoints->checkpoint(); });
}

int esr_restore(esr_checkpoints* checkpoints, const char* name, void** memory, size_t* size) {
  std::optional<std::pair<void*, std::size_t>> chunk;
  const int status = guarded([&] { chunk = checkpoints->restore(textOf(name)); });
  if (!chunk) return status == ESR_OK ? ESR_NOT_SAVED : status;
  if (memory != nullptr) *memory = chunk->first;
  if (size != nullptr) *size = chunk->second;
  return ESR_OK;
}

int esr_discard(esr_checkpoints* checkpoints) {
  return guarded([&] { checkpoints->discard(); });
}

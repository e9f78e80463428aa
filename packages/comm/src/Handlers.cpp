#include "comm/Handlers.hpp"

#include <array>
#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <string>
#include <string_view>

#include "comm/Communicators.hpp"
#include "comm/Ulfm.hpp"

namespace ESR::Handlers {
namespace {

thread_local int scopesThatThrowAtOnce = 0;

// Outside run() this reaches the application, which then needs to know the call.
class FailedCall final : public ProcessFailure {
 public:
  // NOLINTNEXTLINE(bugprone-throw-keyword-missing): it holds the text, and copies without throwing.
  explicit FailedCall(const std::string& text) : text_(text) {}
  const char* what() const noexcept override { return text_.what(); }

 private:
  std::runtime_error text_;
};

// Destructors make the first of these, for messages that a failure cut off. Whoever calls ULFM
// itself expects its errors.
bool mayFailQuietly(std::string_view call) {
  const std::array<std::string_view, 6> families{"MPI_Wait",     "MPI_Test",      "MPI_Cancel",
                                                 "MPI_Request_", "MPI_Comm_free", "MPIX_"};
  return std::any_of(families.begin(), families.end(), [&](std::string_view family) {
    return call.substr(0, family.size()) == family;
  });
}

// Inside run() the failure voids the attempt. Outside, nothing else would show it.
void warnOfFailedWait(std::string_view call) {
  static std::atomic<bool> warned{false};
  const bool waits = call.rfind("MPI_Wait", 0) == 0 || call.rfind("MPI_Test", 0) == 0;
  if (!waits || Communicators::insideAnyScope() || warned.exchange(true)) return;
  std::fprintf(stderr,
               "ESR: warning: %s failed, as a failure has broken its communicator. What it was to "
               "receive is not valid\n",
               std::string(call).c_str());
}

// Open MPI calls a handler last, with no lock held, so an exception may pass through it.
void throwFor(int errorCode, const char* call) {
  if (call == nullptr || std::uncaught_exceptions() > 0) return;
  if (!Ulfm::isFailure(errorCode)) {
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(errorCode, text.data(), &length);
    throw std::runtime_error(std::string("ESR: ") + call + " failed: " + text.data());
  }
  if (mayFailQuietly(call)) return warnOfFailedWait(call);
  const std::string text = std::string("ESR: ") + call +
                           " failed, as a failure has broken its communicator. Use the one that "
                           "replaced it, which ESR::lastOutcome() and the Context give";
  // There is nothing to recover from, and the same call would fail again.
  if (Communicators::allIsWell()) throw std::runtime_error(text);
  throw FailedCall(text);
}

// NOLINTBEGIN(cert-dcl50-cpp,readability-non-const-parameter): MPI fixes the signatures.
void tellAndReturn(MPI_Comm* comm, int* errorCode, ...) {
  Communicators::noteError(*comm, *errorCode);
}

template <bool tell>
void throwOnError(MPI_Comm* comm, int* errorCode, ...) {
  const bool wasWell = Communicators::allIsWell();
  if (tell) Communicators::noteError(*comm, *errorCode);
  if (wasWell && !Communicators::allIsWell() && scopesThatThrowAtOnce == 0) return;
  const char* call = nullptr;
#ifdef OPEN_MPI  // No other MPI promises the name.
  std::va_list more;
  va_start(more, errorCode);
  call = va_arg(more, const char*);
  va_end(more);
#endif
  throwFor(*errorCode, call);
}
// NOLINTEND(cert-dcl50-cpp,readability-non-const-parameter)

template <MPI_Comm_errhandler_function* function>
MPI_Errhandler handlerFrom() {
  static MPI_Errhandler handler = [] {
    MPI_Errhandler created = MPI_ERRHANDLER_NULL;
    checkMpi(MPI_Comm_create_errhandler(function, &created));
    return created;
  }();
  return handler;
}

// A revoked communicator is no concern of whichever Job is running now.
MPI_Errhandler onlyThrowing() {
  return handlerFrom<throwOnError<false>>();
}

bool hidesReturnCodes(MPI_Errhandler handler) {
  return isFatal(handler) || handler == throwing() || handler == onlyThrowing();
}

}  // namespace

MPI_Errhandler returning() {
  return handlerFrom<tellAndReturn>();
}

MPI_Errhandler throwing() {
  return handlerFrom<throwOnError<true>>();
}

bool tellsTheJob(MPI_Errhandler handler) {
  return handler == returning() || handler == throwing();
}

bool isFatal(MPI_Errhandler handler) {
#ifdef MPI_ERRORS_ABORT
  if (handler == MPI_ERRORS_ABORT) return true;
#endif
  return handler == MPI_ERRORS_ARE_FATAL;
}

MPI_Errhandler insideRun(MPI_Errhandler chosen) {
  return hidesReturnCodes(chosen) ? throwing() : returning();
}

MPI_Errhandler afterRevocation(MPI_Errhandler chosen) {
  if (hidesReturnCodes(chosen)) return onlyThrowing();
  return chosen == returning() ? MPI_ERRORS_RETURN : chosen;
}

MPI_Errhandler forSuccessor(MPI_Errhandler chosen) {
  return chosen == onlyThrowing() ? MPI_ERRORS_ARE_FATAL : chosen;
}

ThrowAtOnce::ThrowAtOnce() {
  ++scopesThatThrowAtOnce;
}

ThrowAtOnce::~ThrowAtOnce() {
  --scopesThatThrowAtOnce;
}

Held::Held(MPI_Comm comm) {
  MPI_Comm_get_errhandler(comm, &handler_);
}

Held::~Held() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (finalized == 0) MPI_Errhandler_free(&handler_);
}

}  // namespace ESR::Handlers

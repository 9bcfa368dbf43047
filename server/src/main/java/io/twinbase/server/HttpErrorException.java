package io.twinbase.server;

import io.javalin.http.HttpStatus;
import io.twinbase.core.Problem;

/** Fails a request with an HTTP status, a cause and a fix. */
final class HttpErrorException extends RuntimeException {
  final HttpStatus status;
  final Problem problem;

  HttpErrorException(HttpStatus status, String reason, String fix) {
    this(status, Problem.setup(reason, fix));
  }

  private HttpErrorException(HttpStatus status, Problem problem) {
    super(null, null, false, false);
    this.status = status;
    this.problem = problem;
  }

  static HttpErrorException of(Problem problem) {
    return new HttpErrorException(
        problem.kind() == Problem.Kind.SETUP ? HttpStatus.CONFLICT : HttpStatus.SERVICE_UNAVAILABLE,
        problem);
  }

  static HttpErrorException malformed(String reason) {
    return new HttpErrorException(
        HttpStatus.BAD_REQUEST, reason, "/api/openapi.json describes every call.");
  }
}

"""Makes the span that the SDK opens around each request cheap. The server exports no traces."""

from contextlib import nullcontext
from typing import Any

from opentelemetry import trace


class _Tracer(trace.NoOpTracer):
    """OpenTelemetry's own does nothing either, but still enters and leaves a context for it."""

    def start_as_current_span(self, *arguments: Any, **options: Any) -> Any:
        return nullcontext(trace.INVALID_SPAN)


class _Provider(trace.NoOpTracerProvider):
    def get_tracer(self, *arguments: Any, **options: Any) -> trace.Tracer:
        return _Tracer()


def switch_off_tracing() -> None:
    """Call it before the SDK is imported, which otherwise gets a slower stand-in for the tracer."""
    trace.set_tracer_provider(_Provider())

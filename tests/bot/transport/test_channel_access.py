from types import SimpleNamespace

import discord
import pytest

from bot.transport.circuit_breaker import ChannelBlockedError, ChannelCircuitBreaker


def build_http_error(status, code):
    return discord.HTTPException(SimpleNamespace(status=status, reason=""), {"code": code})


@pytest.mark.parametrize(("status", "code"), [(403, 50001), (404, 10003)])
def test_denial_blocks_later_requests(status, code):
    access = ChannelCircuitBreaker(1)
    with pytest.raises(ChannelBlockedError), access.guard_request():
        raise build_http_error(status, code)
    with pytest.raises(ChannelBlockedError), access.guard_request():
        pytest.fail("a request was sent to a blocked channel")
    assert access.has_unreported_denial


@pytest.mark.parametrize("is_blocked_concurrently", [False, True])
def test_reaction_denial_leaves_the_block_unchanged(is_blocked_concurrently):
    access = ChannelCircuitBreaker(1)

    def send_denied_request():
        if is_blocked_concurrently:
            access.suspend_requests()
        raise build_http_error(403, 50013)

    with pytest.raises(ChannelBlockedError), access.guard_request(is_reaction=True):
        send_denied_request()
    assert access.is_blocked is is_blocked_concurrently

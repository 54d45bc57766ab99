"""`without_introduction` is now part of `privacy`."""

from tcm_lib.text.privacy import without_introduction as without_introduction

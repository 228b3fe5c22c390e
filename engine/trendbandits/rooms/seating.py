"""Places in a room, and the draws that go with them. The lecturer and the students both need it."""

import secrets

from trendbandits.rooms import room as limits
from trendbandits.rooms.database import Database
from trendbandits.rooms.room import Room
from trendbandits.runtime.limits import MAX_SEED


def new_seed() -> int:
    """One of 2⁵³, so that nobody can find it by trying seeds against their outcomes."""
    return secrets.randbelow(MAX_SEED)


def is_full(database: Database, room: Room) -> bool:
    """Whether every place is taken. A removed player takes none."""
    [(present,)] = database.read(
        "SELECT count(*) FROM players WHERE room = :room AND removed_from IS NULL", room=room.code
    )
    return present >= limits.MAX_PLAYERS


def admit(database: Database, room: Room, player_id: int) -> None:
    """Put a new or removed player into the room, and into its game if that is on."""
    database.write("UPDATE players SET removed_from = NULL WHERE id = :id", id=player_id)
    if room.phase == "playing":
        deal(database, room, player_id)


def deal(database: Database, room: Room, player_id: int) -> None:
    """Give a player their draws for the present game, unless they have them already."""
    database.write(
        "INSERT OR IGNORE INTO attempts (player, game, seed) VALUES (:player, :game, :seed)",
        player=player_id,
        game=room.game,
        seed=room.seed if room.rules.same_draws else new_seed(),
    )

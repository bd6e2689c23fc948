"""Makes the services' database reads cheaper. It changes how rows are fetched, not which."""


def economise() -> None:
    """Call it after a service has patched the standard library, and before it loads its models."""
    from oslo_db.sqlalchemy import engines
    from sqlalchemy.orm import RelationshipProperty, strategies

    # SQLAlchemy 1.4 builds a "subquery" load anew for every query.
    RelationshipProperty.strategy_for(lazy="subquery")(strategies.SelectInLoader)
    # The database is on a local socket, so a ping before every use tells nothing.
    engines._connect_ping_listener = lambda connection, branch: None

"""`gatekeeper policy`."""

import click

from gatekeeper.plugin.registry import installed
from gatekeeper.policy.explain import explain
from gatekeeper.policy.load import load_policy, shipped


@click.group(invoke_without_command=True)
@click.pass_context
def command(ctx: click.Context) -> None:
    """List, validate and explain policies."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_policies)


@command.command("list")
def list_policies() -> None:
    """List the shipped policies."""
    formatter = click.HelpFormatter()
    formatter.write_dl([(name, load_policy(name, installed()).description) for name in shipped()])
    click.echo(formatter.getvalue(), nl=False)


@command.command()
@click.argument("policy")
def validate(policy: str) -> None:
    """Check a policy, and list what it loosens."""
    loaded = load_policy(policy, installed())
    click.echo(
        "\n".join([f"'{loaded.name}' is valid: {len(loaded.rules)} rules.", *loaded.loosened])
    )


@command.command("explain")
@click.argument("policy")
def explain_policy(policy: str) -> None:
    """Say in plain words what a policy asks."""
    click.echo("\n\n".join(explain(load_policy(policy, installed()), installed().measures)))

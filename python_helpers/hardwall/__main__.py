from hardwall.cli.main import app

app(prog_name="hardwall")

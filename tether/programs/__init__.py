"""Program synthesis in BF, after Abolafia, Norouzi, Shen, Zhao and Le (2018)."""

"""The ops, under LLVM Flang's names."""

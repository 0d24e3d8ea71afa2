from onorbit.model.xacro.arguments import Arguments

__all__ = ["Arguments"]

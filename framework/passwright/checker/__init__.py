"""The range checker: may a correct device have made this frame?"""
